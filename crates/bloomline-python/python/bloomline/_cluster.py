"""Builds a filter in pieces on Spark's executors, and joins them on the driver.

Keys are hashed where they lie, and only the hashes are shuffled, packed thousands to a row. The
shuffle sorts them into ranges. Each range is counted on its own, and in a blocked or word filter it
sets the bits of one run of blocks. A static filter places keys by their number, so its hashes are
shuffled again once they are counted.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray
from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, SparkSession

from bloomline._native import Filter, _Parts, _Runs

Hashes: TypeAlias = NDArray[np.uint64]
# The number of a range, and some of its hashes. A partition has whole ranges, one after another.
Packet: TypeAlias = tuple[int, bytes]
Piece = TypeVar("Piece")

# A task sorts this many hashes at a time.
SORTED_AT_ONCE = 1 << 21
# The most of a filter that a task builds. The driver's JVM holds several copies of it in passing.
TASK_BYTES = 16 << 20
# A task solves this many parts of a static filter at most, from about 1 MiB of hashes each.
TASK_PARTS = 64
# Spark's own default, for where the setting is "auto".
USUAL_RANGES = 200


@contextmanager
def sql_settings(spark: SparkSession) -> Iterator[None]:
    """Gives this thread's jobs on RDDs the session's settings, as those on DataFrames get them.

    Without them, a task may parse or compute other keys than a query on the same table sees.
    """
    context = spark.sparkContext
    settings = {name: it for name, it in spark.conf.getAll.items() if name.startswith("spark")}
    earlier = {name: context.getLocalProperty(name) for name in settings}
    try:
        for name, value in settings.items():
            context.setLocalProperty(name, value)
        yield
    finally:
        for name, held in earlier.items():
            context.setLocalProperty(name, held)  # type: ignore[arg-type]


def build_in_runs(
    keys: DataFrame, like: Filter, fpp: float, capacity: int | None, layout: int | None
) -> Filter:
    ranges, packets = _usual_ranges(keys), None
    # Planning refuses another kind, or a bad capacity, before any job starts.
    runs = _Runs(like, 1 if capacity is None else capacity, fpp, layout)
    if capacity is None:
        packets = _shuffle(keys, like, ranges)
        runs = _Runs(like, max(_count_distinct(packets), 1), fpp, layout)
    tasks = -(-runs.size_in_bytes // TASK_BYTES)
    if packets is None or tasks > ranges:
        ranges = max(ranges, tasks)
        packets = _shuffle(keys, like, ranges)

    def build_runs(packets: Iterable[Packet]) -> Iterator[tuple[int, bytes]]:
        for number, hashes in _by_number(packets):
            lowest, highest = _start(number, ranges), _start(number + 1, ranges) - 1
            yield runs.build(lowest, highest, hashes)

    tasks = max(tasks, packets.context.defaultParallelism)
    return runs.join(_fetch(packets.coalesce(tasks).mapPartitions(build_runs)))


def build_in_parts(keys: DataFrame, like: Filter, fpp: float) -> Filter:
    packets = _shuffle(keys, like, _usual_ranges(keys))
    parts = _Parts(like, _count_distinct(packets), fpp)
    cores = packets.context.defaultParallelism
    task_parts = min(-(-parts.count // cores), TASK_PARTS)

    def pack_by_task(packets: Iterable[Packet]) -> Iterator[Packet]:
        for _, hashes in _by_number(packets):
            for task, chosen in _split(parts, _distinct(hashes), task_parts):
                yield task, chosen.tobytes()

    def build_parts(packets: Iterable[Packet]) -> Iterator[bytes]:
        for _, hashes in _by_number(packets):
            for part, chosen in _split(parts, _unpack(hashes), 1):
                yield parts.build(part, chosen.tobytes())

    by_task = packets.coalesce(cores).mapPartitions(pack_by_task)
    by_task = by_task.partitionBy(-(-parts.count // task_parts), lambda task: task)
    return parts.join(_fetch(by_task.mapPartitions(build_parts)))


def _usual_ranges(keys: DataFrame) -> int:
    setting = str(keys.sparkSession.conf.get("spark.sql.shuffle.partitions")).strip()
    return int(setting) if setting.isdigit() else USUAL_RANGES


def _start(number: int, ranges: int) -> int:
    """The lowest hash of a range."""
    return (number << 64) // ranges


def _shuffle(keys: DataFrame, like: Filter, ranges: int) -> RDD[Packet]:
    """Reads the table once: jobs on an RDD share its shuffle, where those on a DataFrame do not."""

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        starts = np.array([_start(number, ranges) for number in range(ranges)], np.uint64)
        for hashes in _gather(map(like._hashes, batches)):
            ends = np.append(np.searchsorted(hashes, starts), len(hashes)) * hashes.itemsize
            buffers = [None, pa.py_buffer(ends.astype(np.int32)), pa.py_buffer(hashes)]
            packed = pa.Array.from_buffers(pa.binary(), ranges, buffers)
            yield pa.record_batch({"range": np.arange(ranges, dtype=np.int32), "hashes": packed})

    packets = keys.mapInArrow(pack, "range int, hashes binary").where("length(hashes) > 0")
    return packets.repartitionById(ranges, "range").rdd


def _gather(batches: Iterable[bytes]) -> Iterator[Hashes]:
    """Joins small batches of hashes into large ones, sorted and without repeats."""
    held: list[bytes] = []
    count = 0
    for batch in batches:
        held.append(batch)
        count += len(batch) // 8
        if count >= SORTED_AT_ONCE:
            yield _distinct(held)
            held, count = [], 0
    yield _distinct(held)


def _count_distinct(packets: RDD[Packet]) -> int:
    def count(packets: Iterable[Packet]) -> Iterator[int]:
        return (len(_distinct(hashes)) for _, hashes in _by_number(packets))

    return packets.coalesce(packets.context.defaultParallelism).mapPartitions(count).sum()


def _fetch(pieces: RDD[Piece]) -> Iterator[Piece]:
    """Builds all the pieces at once, then brings them to the driver a task's worth at a time."""
    pieces.persist(StorageLevel.DISK_ONLY)
    try:
        pieces.count()
        yield from pieces.toLocalIterator(prefetchPartitions=True)
    finally:
        pieces.unpersist()


def _by_number(packets: Iterable[Packet]) -> Iterator[tuple[int, Iterator[bytes]]]:
    for number, group in groupby(packets, itemgetter(0)):
        # A setting makes Spark give each as a bytearray.
        yield number, (bytes(hashes) for _, hashes in group)


def _unpack(packed: Iterable[bytes]) -> Hashes:
    return np.frombuffer(bytearray().join(packed), np.uint64)


def _distinct(packed: Iterable[bytes]) -> Hashes:
    hashes = _unpack(packed)
    hashes.sort()
    is_first = np.ones(len(hashes), bool)
    is_first[1:] = hashes[1:] != hashes[:-1]
    return hashes if is_first.all() else hashes[is_first]


def _split(parts: _Parts, hashes: Hashes, together: int) -> Iterator[tuple[int, Hashes]]:
    """Groups hashes by their part, with so many neighbouring parts `together`, in rising order."""
    groups = np.frombuffer(parts.parts_of(hashes.tobytes()), np.uint64) // together
    order = np.argsort(groups)
    numbers, starts = np.unique(groups[order], return_index=True)
    return zip(numbers.tolist(), np.split(hashes[order], starts[1:]), strict=True)
