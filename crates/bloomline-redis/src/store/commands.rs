//! Every command that is sent about a filter.
//!
//! A shard is created whole, under a name never used before, and no later command can create it
//! again. So a shard that is there has all its bits, and its length is the sentinel: reading a
//! lost shard gives too few bytes, and scripts check the length first and reply nil.
//!
//! Scripts go by `EVAL`, which needs no state on the server and so none after a failover.

use std::ops::Range;
use std::time::Duration;

use redis::{Cmd, ToRedisArgs};

use super::expiry::Expiry;
use super::names::{Id, RedisKey};
use super::record::Record;
use super::shards::BLOCK_BYTES;
use crate::net::{self, Command};

/// A request that borrows nothing.
type Request = net::Request<'static>;

/// A script that runs only if the shard `KEYS[1]` is `ARGV[1]` bytes long.
macro_rules! if_intact {
    ($body:expr) => {
        concat!(
            "if redis.call('STRLEN', KEYS[1]) ~= tonumber(ARGV[1]) then return false end ",
            $body
        )
    };
}

/// Lua that gives `KEYS[1]` the [`Expiry`] in `ARGV[2]`.
///
/// It also serves as a script's first write. A full server allows this one, and never stops a
/// script that has begun to write, so a handover can finish and free its memory.
macro_rules! set_expiry {
    () => {
        " if ARGV[2] == '0' then redis.call('PERSIST', KEYS[1])
        else redis.call('PEXPIREAT', KEYS[1], ARGV[2]) end "
    };
}

fn command(name: &str, key: &RedisKey, arguments: impl ToRedisArgs) -> Request {
    let mut command = redis::cmd(name);
    command.arg(&key.text).arg(arguments);
    Request {
        slot: key.slot,
        command: Command::Other(command),
    }
}

fn script(source: &str, keys: &[&RedisKey], arguments: impl ToRedisArgs) -> Request {
    Request {
        slot: keys[0].slot,
        command: Command::Other(eval(source, keys, arguments)),
    }
}

fn eval(source: &str, keys: &[&RedisKey], arguments: impl ToRedisArgs) -> Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(source).arg(keys.len());
    for key in keys {
        command.arg(&key.text);
    }
    command.arg(arguments);
    command
}

const NO_ARGUMENTS: Option<u8> = None;

pub(crate) fn get(key: &RedisKey) -> Request {
    command("GET", key, NO_ARGUMENTS)
}

pub(crate) fn unlink(key: &RedisKey) -> Request {
    command("UNLINK", key, NO_ARGUMENTS)
}

pub(crate) fn read_block(shard: &RedisKey, offset: usize) -> net::Request<'_> {
    let command = Command::GetRange {
        key: &shard.text,
        first: offset,
        last: offset + BLOCK_BYTES - 1,
    };
    net::Request {
        slot: shard.slot,
        command,
    }
}

/// Sets bits, numbered as Redis does. Replies with a byte for each: its old value.
pub(crate) fn set_bits(shard: &RedisKey, size: usize, bits: &[usize]) -> Request {
    const SOURCE: &str = if_intact!(
        "local a, n = {}, 0 \
         for i = 2, #ARGV do a[n+1], a[n+2], a[n+3], a[n+4] = 'SET', 'u1', ARGV[i], '1' n = n+4 end \
         return string.char(unpack(redis.call('BITFIELD', KEYS[1], unpack(a))))"
    );
    script(SOURCE, &[shard], (size, bits))
}

/// ORs `masks` into the bytes at `ranges`, taken end to end. Replies with those bytes as they were.
///
/// `BITFIELD` and Lua's own `bit.bor` both cost the server more for a key than copying its block
/// out and back, so one `BITOP` on two scratch keys does the work for all of them.
pub(crate) fn or_ranges(
    shard: &RedisKey,
    size: usize,
    scratch: &[RedisKey; 2],
    ranges: &[Range<usize>],
    masks: &[u8],
) -> Request {
    const SOURCE: &str = if_intact!(
        "local call, sub, shard, args, old = redis.call, string.sub, KEYS[1], ARGV, {} \
         for i = 1, #args / 2 - 1 do old[i] = call('GETRANGE', shard, args[2*i+1], args[2*i+2]) end \
         local before = table.concat(old) \
         call('SET', KEYS[2], before) \
         call('SET', KEYS[3], args[2]) \
         call('BITOP', 'OR', KEYS[2], KEYS[2], KEYS[3]) \
         local after, at = call('GET', KEYS[2]), 0 \
         call('DEL', KEYS[2], KEYS[3]) \
         for i = 1, #old do \
           local new = sub(after, at + 1, at + #old[i]) \
           if new ~= old[i] then call('SETRANGE', shard, args[2*i+1], new) end \
           at = at + #new \
         end \
         return before"
    );
    let mut command = eval(SOURCE, &[shard, &scratch[0], &scratch[1]], (size, masks));
    for range in ranges {
        command.arg(range.start).arg(range.end - 1);
    }
    Request {
        slot: shard.slot,
        command: Command::Impatient(command),
    }
}

/// Counts the set bits among the first `bytes`.
pub(crate) fn count_bits(shard: &RedisKey, size: usize, bytes: usize) -> Request {
    // The flag lets it run while writes are paused, as they are in a failover.
    const SOURCE: &str = concat!(
        "#!lua flags=no-writes\n",
        if_intact!("return redis.call('BITCOUNT', KEYS[1], 0, ARGV[2])")
    );
    script(SOURCE, &[shard], (size, bytes - 1))
}

/// As [`count_bits`], for a shard that the same round trip finds intact.
pub(crate) fn glimpse(shard: &RedisKey, bytes: usize) -> Request {
    command("BITCOUNT", shard, (0, bytes - 1))
}

pub(crate) fn length(key: &RedisKey) -> Request {
    command("STRLEN", key, NO_ARGUMENTS)
}

/// Stores `bytes` at `key`, which expires after `grace` unless it is [kept](keep).
pub(crate) fn upload(key: &RedisKey, bytes: &[u8], grace: Duration) -> Request {
    command("SET", key, (bytes, "EX", grace.as_secs()))
}

/// Like [`upload`], for an empty shard, whose bytes need not travel.
pub(crate) fn upload_zeros(shard: &RedisKey, size: usize, grace: Duration) -> Request {
    const SOURCE: &str = r"redis.call('SETRANGE', KEYS[1], ARGV[1], '\0')
        return redis.call('EXPIRE', KEYS[1], ARGV[2])";
    script(SOURCE, &[shard], (size - 1, grace.as_secs()))
}

/// Gives an uploaded shard its real expiry.
pub(crate) fn keep(shard: &RedisKey, size: usize, expiry: Expiry) -> Request {
    script(
        if_intact!(concat!(set_expiry!(), "return 1")),
        &[shard],
        (size, expiry.0),
    )
}

/// Turns `old` and `upload` into their union, `new`, in one step. It does nothing the second time,
/// and leaves `new` missing if either one was lost.
pub(crate) fn merge([new, old, upload]: &[RedisKey; 3], size: usize, expiry: Expiry) -> Request {
    const SOURCE: &str = concat!(
        "local size = tonumber(ARGV[1])
        if redis.call('STRLEN', KEYS[2]) == size and redis.call('STRLEN', KEYS[3]) == size then",
        set_expiry!(),
        "redis.call('BITOP', 'OR', KEYS[1], KEYS[2], KEYS[3])",
        set_expiry!(),
        "end return redis.call('UNLINK', KEYS[2], KEYS[3])"
    );
    script(SOURCE, &[new, old, upload], (size, expiry.0))
}

/// Does nothing, but is turned away wherever a [`merge`] of these keys would be.
pub(crate) fn rehearse_merge([new, old, upload]: &[RedisKey; 3]) -> Request {
    script("return 1", &[new, old, upload], NO_ARGUMENTS)
}

/// Stores `next` if the record is still `current`. Replies 1 if it did.
pub(crate) fn swap_record(key: &RedisKey, current: Option<&Record>, next: &Record) -> Request {
    const SOURCE: &str = concat!(
        "if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end",
        set_expiry!(),
        "redis.call('SET', KEYS[1], ARGV[3])",
        set_expiry!(),
        "return 1"
    );
    let current = current.map(Record::to_string).unwrap_or_default();
    script(SOURCE, &[key], (current, next.expiry.0, next.to_string()))
}

/// Takes or renews a lock. Replies 1 if `holder` now has it.
pub(crate) fn lock(key: &RedisKey, holder: Id, term: Duration) -> Request {
    const SOURCE: &str = "if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
        redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
        return 1";
    script(SOURCE, &[key], (holder.to_string(), term.as_secs()))
}

pub(crate) fn delete_if_equal(key: &RedisKey, value: &impl ToString) -> Request {
    const SOURCE: &str =
        "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1])";
    script(SOURCE, &[key], value.to_string())
}
