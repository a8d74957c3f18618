-- The requests of scripts/bench-service, for wrk: load.lua ROWS PERCENT_ABSENT SEED.
-- Even ids exist and odd ids do not. Each response names its id, so it can be checked alone.

local threads = {}
local rows, percent_absent
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  rows, percent_absent = tonumber(args[1]), tonumber(args[2])
  math.randomseed(tonumber(args[3]))
end

function request()
  local id = 2 * math.random(rows) + (math.random(100) <= percent_absent and 1 or 0)
  return "GET /items/" .. id .. " HTTP/1.1\r\nHost: localhost\r\n\r\n"
end

function response(status, _, body)
  local right = status == 200 and body:find("^item %d*[02468]$")
    or status == 404 and body:find("^no item %d*[13579]\n$")
  if not right then
    wrong = wrong + 1
  end
end

function done(summary)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do
    failures = failures + thread:get("wrong")
  end
  print(string.format("result %.0f %d", summary.requests / summary.duration * 1e6, failures))
end
