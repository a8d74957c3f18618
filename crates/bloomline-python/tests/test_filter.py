"""Making a filter, and using it as a set."""

import copy
import math
import operator
import sys
from datetime import timedelta

import numpy as np
import pytest
from support import WRITABLE_KINDS, exact, holding, run_python

from bloomline import Filter, FilterFullError


@pytest.mark.parametrize("kind", WRITABLE_KINDS)
def test_each_kind_adds_copies_and_clears(kind):
    bloom = Filter(1000, 0.001, kind=kind, seed=7)
    assert (bloom.kind, bloom.capacity >= 1000, bloom.seed) == (kind, True, 7)
    assert 0 < bloom.target_fpp <= 0.001
    assert bloom.add("ada") is None and "ada" in bloom and "alan" not in bloom
    assert [bloom.add_if_new("grace"), bloom.add_if_new("grace")] == [True, False]
    copies = [bloom.copy(), copy.copy(bloom), copy.deepcopy(bloom)]
    bloom.clear()
    assert "ada" not in bloom and all("ada" in each for each in copies)


@pytest.mark.parametrize("kind", WRITABLE_KINDS)
def test_each_kind_keeps_its_keys_and_its_rate(kind):
    keys, probes = 20_000, 200_000
    bloom = Filter(keys, kind=kind)
    bloom.update(np.arange(keys))
    assert bloom.contains_many(np.arange(keys)).all()
    false_positives = bloom.contains_many(np.arange(keys, keys + probes)).sum()
    # Five standard errors of the probes, and a tenth for the luck of one filter.
    assert false_positives < 0.011 * probes + 5 * math.sqrt(0.01 * probes)


def test_from_keys_fits_the_distinct_keys():
    bloom = Filter.from_keys((n % 500 for n in range(5000)), 0.001, kind="compact", seed=3)
    assert 495 <= bloom.capacity <= 510 and (bloom.kind, bloom.seed) == ("compact", 3)
    assert bloom.contains_many(range(500)).all()
    assert "ada" not in Filter.from_keys([])


def test_a_static_filter_keeps_its_keys_and_its_rate_in_less_memory():
    keys, probes = np.arange(20_000), 200_000
    bloom = Filter.from_keys(np.tile(keys, 2), kind="static", seed=3)
    assert (bloom.kind, bloom.capacity) == ("static", 20_000) and bloom.contains_many(keys).all()
    assert bloom.contains_many(np.arange(-probes, 0)).sum() < 0.01 * probes + 5 * math.sqrt(2000)
    assert bloom.size_in_bytes < 0.75 * Filter(20_000).size_in_bytes


def test_a_static_filter_must_be_rebuilt_to_change():
    bloom = Filter.from_keys(["ada"], kind="static")
    before = bloom.to_bytes()
    for change in (
        lambda: bloom.add("ada"),
        lambda: bloom.add_if_new("ada"),
        lambda: bloom.update(["grace"]),
        lambda: bloom.add_many_if_new(["ada"]),
        lambda: bloom | bloom,
        lambda: bloom & bloom,
    ):
        with pytest.raises(TypeError, match="static filter cannot"):
            change()
    assert bloom.to_bytes() == before
    with pytest.raises(TypeError, match="from_keys"):
        Filter(1000, kind="static")


def test_from_keys_checks_options_before_it_takes_a_key():
    keys = iter(["ada"])
    with pytest.raises(ValueError, match="fpp"):
        Filter.from_keys(keys, 2)
    assert list(keys) == ["ada"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"capacity": 0}, ValueError, "capacity"),
        ({"capacity": -1}, ValueError, "capacity"),
        ({"capacity": 1e6}, TypeError, "capacity"),
        ({"capacity": 2**200}, ValueError, "capacity"),
        ({"capacity": 2**64 - 1}, (ValueError, MemoryError), "capacity"),
        ({"fpp": 0}, ValueError, "fpp"),
        ({"fpp": math.nan}, ValueError, "fpp"),
        ({"fpp": 1e-14}, ValueError, "'classic' reaches it"),
        ({"kind": "quotient"}, ValueError, "blocked.*classic"),
        ({"seed": -1}, ValueError, "seed"),
        ({"key_type": "float"}, ValueError, "uuid"),
        ({"trim": "no"}, ValueError, "trim"),
        ({"ignorecase": True}, TypeError, "ignorecase"),
        ({"buckets": 3}, TypeError, "blocked filter cannot .*have buckets"),
        ({"kind": "rotating", "window": "1h"}, ValueError, "window"),
        ({"kind": "rotating", "window": timedelta(-1)}, ValueError, "window"),
    ],
)
def test_a_bad_argument_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        Filter(**{"capacity": 1000} | arguments)


def test_union_and_intersection():
    left, right = holding("ab"), holding("bc")
    assert (left | right).to_bytes() == holding("abc").to_bytes()
    assert (left & right).contains_many(list("abc")).tolist() == [False, True, False]
    assert "c" not in left
    same = left
    left |= right
    assert left is same and "c" in left
    left &= right
    assert left is same and "a" not in left


def test_a_stored_filter_keeps_its_layout_and_merges_only_with_that():
    stored = Filter(10_000, layout=1)
    stored.add("ada")
    old, new = Filter.from_bytes(stored.to_bytes()), Filter(10_000)
    assert (old.layout, new.layout) == (1, 2)
    with pytest.raises(ValueError, match=r"layout: 1 against 2.*with layout 1"):
        old |= new
    assert "ada" in Filter(10_000, layout=1) | old
    with pytest.raises(ValueError, match="layout must be 1"):
        Filter(10_000, kind="word", layout=2)


def test_a_filter_merges_with_itself():
    bloom = holding("ab")
    bloom |= bloom
    bloom &= bloom
    assert (bloom | bloom).to_bytes() == (bloom & bloom).to_bytes() == holding("ab").to_bytes()


@pytest.mark.parametrize("merge", [operator.or_, operator.ior, operator.and_, operator.iand])
def test_unlike_things_do_not_merge(merge):
    with pytest.raises(ValueError, match=r"differ in seed$"):
        merge(exact(), exact(seed=1))
    with pytest.raises(ValueError, match="key settings"):
        merge(exact(), exact(trim=True))
    with pytest.raises(TypeError, match="scalable filter cannot"):
        merge(Filter(9, kind="scalable"), Filter(9, kind="scalable"))
    with pytest.raises(TypeError, match="unsupported operand"):
        merge(exact(), {"ada"})


@pytest.mark.parametrize("kind", ["counting", "cuckoo"])
def test_only_some_kinds_remove(kind):
    bloom = Filter(100, kind=kind)
    bloom.update([(1, 2), (1, 2)])
    bloom.remove((1, 2))
    assert (1, 2) in bloom
    bloom.remove((1, 2))
    with pytest.raises(KeyError) as error:
        bloom.remove((1, 2))
    assert error.value.args == ((1, 2),)
    with pytest.raises(TypeError, match="cannot remove"):
        holding("a").remove("a")


def test_a_cuckoo_filter_takes_none_of_the_keys_unless_all_fit():
    bloom = Filter(1000, kind="cuckoo")
    bloom.add(-1)
    for call in bloom.update, bloom.add_many_if_new:
        with pytest.raises(FilterFullError, match="is full"):
            call(np.arange(1500))
        with pytest.raises(FilterFullError, match="repeated too often"):
            call(np.array([1, 2, *[3] * 9]))
    assert -1 in bloom and bloom.health().estimated_keys == 1


def test_a_wrong_list_is_not_removed():
    bloom = Filter.from_keys(np.arange(1000), kind="counting")
    before = bloom.to_bytes()
    with pytest.raises(ValueError, match=r"19... of the keys are not in"):
        bloom.remove_many(np.arange(1000, 21_000))
    assert bloom.to_bytes() == before
    assert bloom.remove_many([1, None, "foreign", 2]).tolist() == [True, False, False, True]
    assert bloom.contains_many(np.arange(3, 1000)).all() and 1 not in bloom
    with pytest.raises(TypeError, match="cannot remove"):
        holding("a").remove_many(["a", "b", "c", "d", "e", "f"])


@pytest.mark.parametrize(("kind", "capacity"), [("compact", 160_000), ("blocked", 20_000)])
def test_a_union_that_breaks_the_rate_is_refused(kind, capacity):
    merged = Filter(capacity, 1e-4, kind=kind)
    with pytest.raises(ValueError, match=r"rate|capacity"):
        for keys in np.arange(160_000).reshape(16, -1):
            part, before = Filter(capacity, 1e-4, kind=kind), merged.to_bytes()
            part.update(keys)
            merged |= part
    assert merged.to_bytes() == before


def test_only_a_rotating_filter_rotates():
    bloom = Filter.from_keys(["ada"], kind="rotating", buckets=3)
    for expected in True, True, False:
        bloom.rotate()
        assert ("ada" in bloom) is expected
    with pytest.raises(TypeError, match="cannot rotate"):
        exact().rotate()


def test_health_tells_of_too_many_keys():
    bloom = Filter(10_000)
    assert (bloom.health().estimated_keys, bloom.health().over_capacity) == (0, False)
    bloom.update(range(20_000))
    health = bloom.health()
    assert abs(health.estimated_keys - 20_000) < 500 and 0.6 < health.fill_ratio < 0.8
    assert health.over_capacity and health.fpp > 0.1 and not health.saturated and not health.uneven


def test_repr_has_the_settings_but_not_the_seed():
    bloom = Filter(1000, kind="scalable", seed=987654321, key_type="int", trim=True)
    assert repr(bloom) == (
        f"<bloomline.Filter kind='scalable', capacity={bloom.capacity}, target_fpp=0.01, "
        f"size_in_bytes={bloom.size_in_bytes}, key_type='integer', trim=True>"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_lack_of_memory_is_an_exception():
    code = """
        import resource
        from bloomline import Filter
        bloom = Filter(500_000_000)
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        for call in bloom.copy, bloom.to_bytes, lambda: bloom | bloom, lambda: Filter(10**10):
            try:
                call()
            except MemoryError:
                print("refused")
    """
    assert run_python(code).split() == ["refused"] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_more_hashes_than_memory_holds_are_an_exception():
    code = """
        import resource
        import numpy as np
        from bloomline import Filter
        keys = np.zeros(4_000_000, np.int8)
        with open("/proc/self/statm") as status:
            limit = int(status.read().split()[0]) * resource.getpagesize() + (8 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        for call in Filter.from_keys, Filter(10).add_many_if_new:
            try:
                call(keys)
            except MemoryError:
                print("refused")
    """
    assert run_python(code).split() == ["refused"] * 2
