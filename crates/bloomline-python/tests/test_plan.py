"""The lines that `bloomline plan` prints."""

import datetime
import json

import pytest
from support import run_command

import bloomline


@pytest.mark.parametrize("needs", ["-p=1%", "--remove", "--grow", "--known-keys", "--expire=1h"])
def test_the_line_makes_the_filter_that_was_planned(needs):
    plan = json.loads("".join(run_command("plan", "-n", "1000", needs, "--json")))
    advice = plan["recommended"]
    names = {"bloomline": bloomline, "datetime": datetime, "keys": range(1000)}
    exec(advice["python"], names)
    seen = names["seen"]
    assert (seen.kind, seen.capacity, seen.buckets) == (advice["kind"], 1000, advice["buckets"])
    assert seen.window == (datetime.timedelta(hours=1) if "expire" in needs else None)
