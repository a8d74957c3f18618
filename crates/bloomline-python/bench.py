"""Times bloomline beside abloom and rbloom, for scripts/medians.

Run it with scripts/bench-python, which installs all three.
"""

import argparse
import gc
import platform
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import abloom
import numpy as np
import pyarrow as pa
import rbloom

import bloomline

FPP = 0.01
OURS = "bloomline"
# abloom's default mode, like rbloom's, cannot be saved.
MAKERS: dict[str, Callable[[int], Any]] = {
    OURS: lambda capacity: bloomline.Filter(capacity, FPP),
    "abloom, savable": lambda capacity: abloom.BloomFilter(capacity, FPP, serializable=True),
    "rbloom": lambda capacity: rbloom.Bloom(capacity, FPP),
    "abloom, default": lambda capacity: abloom.BloomFilter(capacity, FPP),
}

Way = Callable[[Any, Any], Any]


@dataclass
class Keys:
    members: list[Any]
    queries: list[Any]
    is_member: Any


@dataclass
class Case:
    name: str
    keys: Keys
    inserts: bool
    given: Any
    ours: list[Way]
    theirs: list[Way]

    def ways(self, contender: str) -> list[Way]:
        return self.ours if contender == OURS else self.theirs


def make_keys(count: int, key: Callable[[int], Any]) -> Keys:
    """Half of the queries are members, in random order. Each list has objects of its own."""
    rng = np.random.default_rng(1)
    ids = rng.choice(1 << 40, 2 * count, replace=False)
    picks = rng.permutation(2 * count)[:count]
    members, queries = ([key(n) for n in part.tolist()] for part in (ids[:count], ids[picks]))
    return Keys(members, queries, picks < count)


def email(number: int) -> str:
    return f"{number:x}@{'example.org'[number % 11 :]}"


def add_each(bloom: Any, keys: Any) -> None:
    for key in keys:
        bloom.add(key)


def ask_each(bloom: Any, keys: Any) -> list[bool]:
    return [key in bloom for key in keys]


def batch_cases(name: str, keys: Keys, pack: Any, unpackers: list[Any]) -> Iterator[Case]:
    """The peers take Python objects, so their time includes their best way to get those."""
    inserts: list[Way] = []
    lookups: list[Way] = []
    for unpack in unpackers:
        inserts += [after(unpack, lambda bloom, keys: bloom.update(keys))]
        lookups += [after(unpack, ask_each)]
        lookups += [after(unpack, lambda bloom, keys: list(map(bloom.__contains__, keys)))]
    update, contains_many = bloomline.Filter.update, bloomline.Filter.contains_many
    yield Case(f"`update`, {name}", keys, True, pack(keys.members), [update], inserts)
    yield Case(
        f"`contains_many`, {name}", keys, False, pack(keys.queries), [contains_many], lookups
    )


def after(unpack: Any, way: Way) -> Way:
    return lambda bloom, keys: way(bloom, unpack(keys))


def all_cases(count: int) -> Iterator[Case]:
    strings = make_keys(count, email)
    integers = make_keys(count, int)
    for name, keys in ("str", strings), ("int", integers):
        yield Case(f"`key in filter`, {name}", keys, False, keys.queries, [ask_each], [ask_each])
        yield Case(f"`add`, {name}", keys, True, keys.members, [add_each], [add_each])
    yield from batch_cases("list of str", strings, list, [lambda keys: keys])
    yield from batch_cases("numpy int64", integers, np.array, [np.ndarray.tolist, memoryview])
    from_arrow = [pa.Array.to_pylist, lambda keys: keys.to_numpy(zero_copy_only=False).tolist()]
    yield from batch_cases("Arrow strings", strings, pa.array, from_arrow)


def time_once(case: Case, contender: str, way: Way) -> float:
    """Nanoseconds a key, on a new filter. A wrong answer ends the run."""
    keys, count = case.keys, len(case.keys.members)
    bloom = MAKERS[contender](count)
    if not case.inserts:
        bloom.update(keys.members)
    start = time.perf_counter_ns()
    answers = way(bloom, case.given)
    elapsed = time.perf_counter_ns() - start
    found = np.array(ask_each(bloom, keys.queries) if case.inserts else answers, dtype=bool)
    if not found[keys.is_member].all() or found[~keys.is_member].mean() > 2 * FPP:
        raise SystemExit(f"{contender} gave wrong answers for {case.name}")
    return elapsed / count


def race(case: Case, rounds: int) -> None:
    """A round runs every way in a new order, and each contender's fastest counts."""
    runs = [(contender, way) for contender in MAKERS for way in case.ways(contender)]
    order = random.Random(1)
    for _ in range(rounds):
        times = {run: time_once(case, *run) for run in order.sample(runs, len(runs))}
        for contender in MAKERS:
            fastest = min(times[contender, way] for way in case.ways(contender))
            print(case.name, contender, fastest, sep="\t")


def time_rows(count: int, rounds: int) -> None:
    """A call on the rows of two Arrow columns, beside the same call on each column alone."""

    def time_of(method: str, keys: Any) -> float:
        call = getattr(bloomline.Filter(count, FPP), method)
        start = time.perf_counter_ns()
        call(keys)
        return (time.perf_counter_ns() - start) / count

    ids = np.random.default_rng(1).choice(1 << 40, count, replace=False)
    for name, second in ("int64", ids // 7), ("string", list(map(email, ids.tolist()))):
        table = pa.table({"first": ids, "second": second})
        for method in ("update", "contains_many") * rounds:
            row = f"`{method}`, rows of int64 and {name}"
            print(row, OURS, time_of(method, table), sep="\t")
            alone = sum(time_of(method, column) for column in table.columns)
            print(row, "Each column alone", alone, sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-python", description=__doc__)
    parser.add_argument("keys", type=int, nargs="?", default=1_000_000)
    parser.add_argument("rounds", type=int, nargs="?", default=7)
    arguments = parser.parse_args()
    if arguments.keys < 10_000 or arguments.rounds < 1:
        parser.error("it takes at least 10000 keys and 1 round")
    gc.disable()

    packages = ", ".join(f"{name} {version(name)}" for name in ["abloom", "rbloom", "pyarrow"])
    print(f"Python {platform.python_version()}, {packages}.")
    print(f"Nanoseconds a key, on {arguments.keys:,} keys.")
    for case in all_cases(arguments.keys):
        race(case, arguments.rounds)
    time_rows(arguments.keys, arguments.rounds)


if __name__ == "__main__":
    main()
