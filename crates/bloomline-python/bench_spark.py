"""Builds a filter of ids on Spark, and filters another table with it. Prints a Markdown table."""

import argparse
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyspark
from loopback import TWO_EXECUTORS, descendants, read_proc, session, spark_home
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from bloomline.spark import build, might_contain

FPP = 0.01
# At that rate, a filter of 2.1 GiB.
LARGE_CAPACITY = 1_800_000_000
MIB = 1 << 20

# A filter's size in bytes, and what makes its test of the column `id`.
Built = tuple[int, Callable[[], Column]]


def build_ours(ids: DataFrame, capacity: int | None, **options: Any) -> Built:
    bloom = build(ids, "id", FPP, capacity, **options)
    return bloom.size_in_bytes, lambda: might_contain(bloom, "id")


def build_sparks(ids: DataFrame, capacity: int) -> Built:
    """Uses the expressions of Spark's runtime join filter, which have no Python API."""
    spark: Any = ids.sparkSession
    jvm = spark._jvm.org.apache.spark
    bits = jvm.util.sketch.BloomFilter.optimalNumOfBits(capacity, FPP)
    spark.conf.set("spark.sql.optimizer.runtime.bloomFilter.maxNumItems", capacity)
    spark.conf.set("spark.sql.optimizer.runtime.bloomFilter.maxNumBits", bits)
    expressions = jvm.sql.catalyst.expressions

    def expression(column: Column) -> Any:
        return spark._jsparkSession.expression(column._jc)

    def column(expression: Any) -> Column:
        return Column(jvm.sql.classic.ExpressionUtils.column(expression))

    key = expression(ids["id"])
    sizes = (expression(sql.lit(number).cast("long")) for number in (capacity, bits))
    aggregate = expressions.aggregate.BloomFilterAggregate(key, *sizes).toAggregateExpression()
    bloom = ids.select(column(aggregate).alias("bloom")).localCheckpoint()
    size = bloom.select(sql.length("bloom")).collect()[0][0]
    arguments = expression(bloom.scalar()), expression(sql.col("id"))
    return size, lambda: column(expressions.BloomFilterMightContain(*arguments))


def measure_fpp(spark: SparkSession, count: int, test: Column) -> float:
    """Filters as many rows as there are ids, of which a tenth are present."""
    present = count // 10
    passed = spark.range(count - present, 2 * count - present).where(test)
    found, strays = passed.select(
        sql.count_if(sql.col("id") < count), sql.count_if(sql.col("id") >= count)
    ).collect()[0]
    if found != present:
        sys.exit(f"{present - found} false negatives")
    return float(strays / (count - present))


def time_one(spark: SparkSession, count: int, contender: Callable[[DataFrame], Built]) -> str:
    start = time.perf_counter()
    size, make_test = contender(spark.range(count))
    built = time.perf_counter()
    fpp = measure_fpp(spark, count, make_test())
    end = time.perf_counter()
    return f"{built - start:.1f} s | {end - built:.1f} s | {size / MIB:.1f} MiB | {fpp:.3%}"


def contenders(count: int) -> dict[str, Callable[[DataFrame], Built]]:
    return {
        "Spark's own": partial(build_sparks, capacity=count),
        "blocked": partial(build_ours, capacity=count),
        "blocked, no capacity given": partial(build_ours, capacity=None),
    }


def compare(count: int) -> None:
    # Spark's own filter is held whole on the heap, several times over.
    with session("local[*]", {"spark.driver.memory": "4g"}) as spark:
        warm_up = min(count, 1_000_000)
        for contender in contenders(warm_up).values():
            time_one(spark, warm_up, contender)
        cores = spark.sparkContext.defaultParallelism
        print(f"Spark {pyspark.__version__}, {cores} cores, {count:,} ids, one run each.\n")
        print("| Filter | Build | Filter a table | Size | Measured FPP |\n|---|---|---|---|---|")
        for name, contender in contenders(count).items():
            print(f"| {name} | {time_one(spark, count, contender)} |", flush=True)


def role(process: str) -> str | None:
    command = read_proc(process, "cmdline")
    marks = {
        "pyspark.daemon": "Python worker",
        "CoarseGrainedExecutorBackend": "Executor's JVM",
        "SparkSubmit": "Driver's JVM",
        "bench_spark": "Driver's Python",
    }
    return next((name for mark, name in marks.items() if mark in command), None)


@contextmanager
def peak_memory(field: str) -> Iterator[Counter[str]]:
    """The most of this field of /proc's status, in MiB, in any one process of each role."""
    peaks: Counter[str] = Counter()
    done = threading.Event()

    def sample() -> None:
        for process in descendants():
            found = re.search(rf"{field}:\s*(\d+) kB", read_proc(process, "status"))
            if found and (name := role(process)):
                peaks[name] = max(peaks[name], int(found[1]) >> 10)

    def watch() -> None:
        while not done.wait(0.5):
            sample()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
        sample()
    finally:
        done.set()
        watcher.join()


def show_large(count: int, capacity: int) -> None:
    with session(TWO_EXECUTORS, {}) as spark:
        start = time.perf_counter()
        with peak_memory("VmHWM") as building:
            size, make_test = build_ours(spark.range(count), capacity)
        built = time.perf_counter()
        # The pages of a mapped file are shared, so they are left out here.
        with peak_memory("RssAnon") as filtering:
            measure_fpp(spark, count, make_test())
        print(
            f"Spark {pyspark.__version__}, two executors, default settings: {count:,} ids in a "
            f"filter of {size / MIB:,.0f} MiB, built in {built - start:.0f} s. Filtering as many "
            f"rows took {time.perf_counter() - built:.0f} s.\n"
        )
        print("| Process | Peak MiB, building | Peak private MiB, filtering |\n|---|---|---|")
        for name in building:
            print(f"| {name} | {building[name]:,} | {filtering[name]:,} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-spark", description=__doc__)
    parser.add_argument("ids", nargs="?", type=float, default=1e8, help="default: 1e8")
    parser.add_argument(
        "--large",
        action="store_true",
        help="show peak memory for a filter of over 2 GiB on two executors, on Linux, "
        "in place of the comparison with Spark's own filter",
    )
    parser.add_argument("--capacity", type=float, default=LARGE_CAPACITY, help="for --large")
    arguments = parser.parse_args()
    if arguments.ids < 10:
        parser.error("give at least 10 ids")
    with spark_home():
        if arguments.large:
            show_large(int(arguments.ids), int(arguments.capacity))
        else:
            compare(int(arguments.ids))


if __name__ == "__main__":
    main()
