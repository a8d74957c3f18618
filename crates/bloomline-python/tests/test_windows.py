"""Windows of time. A filter is aged by dating it back, so no test sleeps."""

import pickle
from datetime import UTC, datetime, timedelta

import pytest

from bloomline import Filter

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)


def aged(hours, clock):
    bloom = Filter(100, window=DAY)
    bloom.rotate_to(datetime.now(UTC) - hours * HOUR)
    bloom.add("old")
    bloom.clock = clock
    return bloom


@pytest.mark.parametrize(
    ("hours", "clock", "is_kept"),
    [(23, "system", True), (30, "system", False), (300, "events", True)],
)
def test_keys_expire_only_by_the_filters_own_clock(tmp_path, hours, clock, is_kept):
    bloom = aged(hours, clock)
    bloom.save(tmp_path / "seen")
    for each in pickle.loads(pickle.dumps(bloom)), Filter.load(tmp_path / "seen"), bloom:
        assert (each.window, each.buckets, each.clock) == (DAY, 5, clock)
        assert each.copy().contains_many(["old"]).tolist() == [is_kept]
        assert ("old" in each) is is_kept


def test_a_key_ages_from_when_it_was_added():
    start = datetime.now(UTC)
    updated = aged(300, "system")
    updated.update(["new"])
    for bloom in Filter.from_keys(["new"], window=DAY), updated:
        stored = Filter.from_bytes(bloom.to_bytes())
        stored.rotate_to(start + DAY)
        assert "new" in stored
        stored.rotate_to(datetime.now(UTC) + 30 * HOUR)
        assert "new" not in stored


def test_a_log_is_replayed():
    seen, start = Filter(100, window=DAY, clock="events"), datetime(2020, 1, 1, tzinfo=UTC)
    answers = []
    for hour in 0, 24, 54:
        seen.rotate_to(start + hour * HOUR)
        answers.append(seen.add_if_new("ada"))
    assert answers == [True, False, True]
    assert "window=timedelta(seconds=86400), buckets=5, clock='events'" in repr(seen)
    with pytest.raises(TypeError, match="naive"):
        seen.rotate_to(start.replace(tzinfo=None))


def test_a_stored_filter_of_events_takes_no_key_without_a_time(tmp_path):
    aged(72, "events").save(tmp_path / "seen")
    with Filter.edit(tmp_path / "seen") as bloom:
        for add in bloom.add, bloom.add_if_new:
            with pytest.raises(TypeError, match="rotate_to"):
                add("new")
        bloom.rotate_to(datetime.now(UTC))
        bloom.add("new")
    assert Filter.load(tmp_path / "seen").contains_many(["old", "new"]).tolist() == [False, True]


def test_other_filters_have_no_window():
    plain, by_hand = Filter(10), Filter(10, kind="rotating")
    assert (plain.window, plain.buckets, plain.clock) == (None, None, None)
    assert (by_hand.window, by_hand.buckets, by_hand.clock) == (None, 2, None)
    with pytest.raises(ValueError, match="window"):
        by_hand.rotate_to(datetime.now(UTC))
