"""De-duplication stops before it drops more new keys than it promised."""

import pickle

import numpy as np
import pytest
from support import WRITABLE_KINDS

from bloomline import Filter, FilterFullError

BOUNDED = [kind for kind in WRITABLE_KINDS if kind not in ("scalable", "cuckoo")]


def one_by_one(bloom, keys):
    return np.array([bloom.add_if_new(key) for key in keys.tolist()])


CALLS = [one_by_one, Filter.add_many_if_new]


def reopened(bloom):
    return Filter.from_bytes(bloom.to_bytes())


@pytest.mark.parametrize("kind", BOUNDED)
@pytest.mark.parametrize("call", CALLS)
def test_it_stops_past_capacity_and_before_three_times_the_rate(kind, call):
    bloom, given = Filter(20_000, 0.001, kind=kind), 0
    with pytest.raises(FilterFullError, match=r"capacity of 20000 keys.*larger capacity"):
        for keys in np.arange(100_000).reshape(-1, 100):
            call(bloom, keys)
            given += len(keys)
    assert given >= 20_000 and bloom.health().fpp < 3 * bloom.target_fpp


@pytest.mark.parametrize("kind", BOUNDED)
@pytest.mark.parametrize("call", CALLS)
def test_a_filter_that_passes_every_key_is_refused(kind, call):
    bloom = Filter(100, kind=kind)
    bloom.update(np.arange(50_000))
    with pytest.raises(FilterFullError):
        call(reopened(bloom), np.arange(-10, 0))


@pytest.mark.parametrize("kind", BOUNDED)
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("fpp", [0.3, 0.01, 0.001])
def test_it_never_stops_within_capacity(kind, call, fpp):
    for capacity in 1, 2, 3, 10, 30, 100, 1000:
        bloom, keys = Filter(capacity, fpp, kind=kind), np.arange(capacity)
        for part in np.array_split(keys, 3):
            call(bloom, np.tile(part, 5))
            bloom = reopened(bloom)
        assert not call(bloom, np.tile(keys, 5)).any()


@pytest.mark.parametrize("kind", BOUNDED)
def test_a_refused_batch_adds_nothing(kind):
    bloom = Filter(1000, 0.001, kind=kind)
    bloom.add("first")
    before = bloom.to_bytes()
    with pytest.raises(FilterFullError, match="larger capacity"):
        bloom.add_many_if_new(np.arange(20_000))
    assert bloom.to_bytes() == before
    assert bloom.add_many_if_new(np.arange(50)).all()


def by_add(bloom):
    for key in range(3000):
        bloom.add(key)
    return bloom


def by_update(bloom):
    bloom.update(np.arange(3000))
    return bloom


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("fill", [by_add, by_update])
@pytest.mark.parametrize("keep", [lambda bloom: bloom, reopened, Filter.copy])
def test_keys_count_however_they_went_in(call, fill, keep):
    bloom = Filter(1000, 1e-4)
    assert bloom.add_if_new("first")
    bloom = keep(fill(bloom))
    with pytest.raises(FilterFullError):
        call(bloom, np.arange(-10, 0))


def test_the_keys_of_a_union_count():
    bloom, other = Filter(1000, 1e-4), Filter(1000, 1e-4)
    other.update(np.arange(950))
    bloom |= other
    with pytest.raises(FilterFullError):
        bloom.add_many_if_new(np.arange(-900, 0))


@pytest.mark.parametrize(
    ("kind", "make_room"),
    [
        ("blocked", Filter.clear),
        ("counting", lambda bloom: bloom.remove_many(np.arange(3000))),
        ("rotating", lambda bloom: (bloom.rotate(), bloom.rotate())),
    ],
)
def test_room_can_be_made(kind, make_room):
    bloom = by_update(Filter(1000, 1e-4, kind=kind))
    with pytest.raises(FilterFullError):
        bloom.add_if_new("new")
    make_room(bloom)
    assert bloom.add_if_new("new")


def test_a_scalable_filter_never_stops():
    bloom = Filter(100, 1e-4, kind="scalable")
    assert bloom.add_many_if_new(np.arange(20_000)).sum() >= 19_990


def test_the_error_passes_between_processes():
    error = pickle.loads(pickle.dumps(FilterFullError("full")))
    assert isinstance(error, FilterFullError) and isinstance(error, ValueError)
