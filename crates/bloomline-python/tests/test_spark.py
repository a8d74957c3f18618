"""Building and asking filters on real Spark."""

import os
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from loopback import TWO_EXECUTORS, descendants, read_proc, session, spark_home
from pyspark import TaskContext
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import functions as sql
from support import ROOT, stored

from bloomline import Filter, _cluster
from bloomline.spark import build, might_contain

pytestmark = [
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support:FutureWarning"),
    # PySpark leaves its sockets to the garbage collector.
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]

# Few ranges keep small jobs quick, and an odd number splits blocks between them.
SETTINGS = {"spark.sql.shuffle.partitions": "5"}
SPREAD_KINDS = ["blocked", "word", "static"]


@pytest.fixture(scope="module")
def home():
    # In so short a run, the JVM's second compiler would take more time than it saves.
    quick_start = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    with spark_home(), mock.patch.dict(os.environ, quick_start):
        yield


def assert_built_as_locally(bloom, keys, fpp=0.01, **options):
    if bloom.kind == "static":
        local = Filter.from_keys(keys, fpp, **options)
    else:
        local = Filter(bloom.capacity, fpp, **options)
        local.update(keys)
    # A list leaves no record of its sorts.
    view = stored if isinstance(keys, list) else Filter.to_bytes
    assert view(bloom) == view(local)


def passing(df, bloom, *columns):
    return sorted(row.id for row in df.where(might_contain(bloom, *columns)).collect())


class TestOneProcess:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls, home):
        # A task gets a second attempt.
        with session("local[2,2]", SETTINGS) as spark:
            yield spark

    @pytest.mark.parametrize("kind", SPREAD_KINDS)
    def test_it_is_sized_for_the_distinct_keys_and_built_as_locally(self, spark, kind):
        ids = spark.range(900_000, numPartitions=3).selectExpr("nullif(id % 300001, 300000) as id")
        bloom = build(ids, "id", 0.02, kind=kind, seed=7)
        assert (bloom.kind, bloom.capacity) == (kind, 300_000)
        assert_built_as_locally(bloom, np.arange(300_000), 0.02, kind=kind, seed=7)

    @pytest.mark.parametrize("layout", [None, 1])
    def test_it_has_the_layout_of_a_local_build(self, spark, layout):
        bloom = build(spark.range(50_000), "id", layout=layout)
        assert bloom.layout == (layout or 2)
        assert_built_as_locally(bloom, np.arange(50_000), 0.01, layout=layout)

    @pytest.mark.parametrize("capacity", [None, 50_000])
    def test_a_large_filter_is_built_in_more_pieces(self, spark, monkeypatch, capacity):
        monkeypatch.setattr(_cluster, "TASK_BYTES", 3000)
        sizes, fetch = [], _cluster._fetch

        def note_sizes(pieces):
            sizes.extend(
                pieces.mapPartitions(lambda runs: [sum(len(r) for _, r in runs)]).collect()
            )
            return fetch(pieces)

        monkeypatch.setattr(_cluster, "_fetch", note_sizes)
        bloom = build(spark.range(20_000), "id", 0.1, capacity, quick_integers=True)
        assert bloom.capacity == (capacity or 20_000) and max(sizes) < 2 * 3000
        assert_built_as_locally(bloom, np.arange(20_000), 0.1, quick_integers=True)

    def test_the_manuals_example_runs(self, spark, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        for table, rows in ("orders", [(42, "teapot")]), ("carts", [(42, "teapot"), (42, "cup")]):
            spark.createDataFrame(rows, "customer_id int, sku string").createTempView(table)
        page, names = (ROOT / "docs/spark.md").read_text(encoding="utf-8"), {"spark": spark}
        exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
        assert names["repeats"].collect() == [(42, "teapot")]
        assert (42, "teapot") in Filter.load("bought.bloom")

    def test_a_row_is_the_tuple_of_its_values(self, spark):
        rows = [
            ("Ada", 1, date(2024, 2, 29), Decimal("1.50"), True, 0.1, b"\0"),
            (None, 2, None, Decimal("7.00"), False, -0.0, b""),
        ]
        schema = "name string, id int, day date, price decimal(9,2), ok boolean, f double, b binary"
        df = spark.createDataFrame(rows, schema)
        bloom = build(df, df.columns, 1e-6, ignore_case=True)
        assert_built_as_locally(bloom, rows, 1e-6, ignore_case=True)
        assert passing(df, bloom, sql.upper("name"), *df.columns[1:]) == [1, 2]
        assert passing(df, bloom, sql.struct(*df.columns)) == [1, 2]
        assert passing(df, bloom, "name", df.id + 1, *df.columns[2:]) == []

    def test_timestamps_match_by_instant_and_the_other_sort_fails(self, spark):
        df = spark.range(2).withColumn("at", sql.timestamp_seconds("id"))
        bloom = build(df.where("id = 1"), "at", 1e-6, capacity=10)
        assert_built_as_locally(bloom, [datetime.fromtimestamp(1, UTC)], 1e-6)
        assert passing(df, bloom, "at") == [1]
        with pytest.raises(PythonException, match="zone"):
            passing(df, bloom, df.at.cast("timestamp_ntz"))

    def test_a_column_that_can_never_match_fails(self, spark):
        bloom = Filter.from_keys(["10.0.0.1"], key_type="ip")
        with pytest.raises(PythonException, match="never matches"):
            passing(spark.range(1), bloom, "id")

    @pytest.mark.parametrize("kind", ["blocked", "static"])
    def test_other_columns_than_at_the_build_fail(self, spark, kind):
        df = spark.range(3).selectExpr("id", "string(id) name")
        bloom = build(df, ["id", "name"], kind=kind)
        with pytest.raises(PythonException, match="number of columns"):
            passing(df, bloom, "id")
        with pytest.raises(TypeError, match="numbers in column 1"):
            bloom.contains_many([("1", "1")])

    def test_a_build_reads_the_rows_that_a_query_does(self, spark, tmp_path):
        (tmp_path / "days.csv").write_text("".join(f"{n},1/{n}/2024\n" for n in range(1, 10)))
        legacy, policy = spark.newSession(), "spark.sql.legacy.timeParserPolicy"
        legacy.conf.set(policy, "LEGACY")
        df = legacy.read.csv(str(tmp_path), "id int, day date", dateFormat="MM/dd/yyyy")
        assert_built_as_locally(build(df, "day"), df.select("day").toArrow())
        assert spark.sparkContext.getLocalProperty(policy) is None

    def test_padding_makes_no_other_key(self, spark, tmp_path):
        columns = "id int, short char(5), long char(8), inner struct<a char(3)>"
        spark.sql(f"create table padded ({columns}) using parquet location '{tmp_path}'")
        spark.sql("insert into padded values (1, 'ab', 'ab', struct('ab'))")
        df = spark.table("padded")
        for column in "short", "inner":
            bloom = build(df, column, 1e-6)
            assert bloom.contains_many(["ab", "ab   ", "AB"]).tolist() == [True, True, False]
        assert passing(df, bloom, "long") == [1]
        assert passing(df, Filter.from_keys(["ab   "]), "short") == [1]

    def test_a_collation_is_followed_or_refused(self, spark):
        df = spark.range(1).withColumn("name", sql.concat(sql.lit("Ada"), "id", sql.lit(" ")))
        bloom = build(df, sql.collate("name", "UTF8_LCASE_RTRIM"), 1e-6)
        assert "ada0" in bloom
        assert passing(df, bloom, sql.collate(sql.upper("name"), "UTF8_LCASE")) == [0]
        exact = Filter.from_keys([(0, "Ada0 ")])
        assert passing(df, exact, "id", sql.collate("name", "UTF8_BINARY")) == [0]
        for collation, advice in [
            ("UTF8_LCASE", "ignore_case=True"),
            ("UTF8_BINARY_RTRIM", "trim=True"),
            ("UNICODE_CI", "cannot compare"),
        ]:
            with pytest.raises(PySparkException, match=advice):
                passing(df, exact, "id", sql.collate("name", collation))
        with pytest.raises(PySparkException, match="variant is not a key"):
            passing(df, exact, "id", sql.struct(sql.parse_json(sql.lit("1"))))

    def test_a_capacity_that_is_far_too_small_is_refused(self, spark):
        assert build(spark.range(1050), "id", capacity=1000).contains_many(range(1050)).all()
        with pytest.raises(ValueError, match="leave out the capacity"):
            build(spark.range(100_000), "id", capacity=1000)

    def test_the_shuffle_may_be_left_to_spark(self, spark, monkeypatch):
        monkeypatch.setattr(type(spark.conf), "get", lambda *_: "auto")
        assert _cluster._usual_ranges(spark.range(1)) == 200

    def test_a_table_that_changes_after_it_is_counted_is_named(self, spark, monkeypatch):
        monkeypatch.setattr(_cluster, "_count_distinct", lambda _: 99)
        with pytest.raises(RuntimeError, match="other keys when Spark read it again"):
            build(spark.range(100), "id", kind="static")

    def test_ids_keep_their_digits_beside_nulls(self, spark):
        df = spark.createDataFrame([(2**60,), (None,), (2**60 + 1,)], "id long").coalesce(1)
        for kind in "classic", "rotating":
            assert passing(df, Filter.from_keys([2**60 + 1], 1e-6, kind=kind), "id") == [2**60 + 1]

    def test_a_query_has_the_filter_as_it_was(self, spark):
        bloom, ids = Filter(10, 1e-6), spark.range(3)
        bloom.add(0)
        before = might_contain(bloom, "id")
        bloom.add(1)
        answers = ids.select(before, might_contain(bloom, "id")).collect()
        assert answers == [(True, True), (False, True), (False, False)]

    @pytest.mark.parametrize("kind", ["blocked", "static"])
    def test_an_empty_table_replaces_no_filter(self, spark, tmp_path, kind):
        bloom = build(spark.range(9).where("id < 0"), "id", kind=kind)
        assert_built_as_locally(bloom, [], kind=kind)
        Filter.from_keys([1]).save(tmp_path / "good")
        with pytest.raises(FileExistsError):
            bloom.save(tmp_path / "good")

    @pytest.mark.parametrize(
        ("columns", "options", "error", "message"),
        [
            ("list", {}, TypeError, "key"),
            (["id", "map"], {}, TypeError, "key"),
            ("json", {}, TypeError, "key"),
            ("german", {}, TypeError, "collation"),
            (["id"] * 13, {}, TypeError, "12"),
            ([], {}, TypeError, "at least one column"),
            ("id", {"kind": "counting"}, TypeError, "blocked, word or static"),
            ("id", {"kind": "static", "capacity": 5}, TypeError, "capacity"),
            ("id", {"capacity": 0}, ValueError, "capacity"),
            ("id", {"key_type": "uuid"}, TypeError, "never matches"),
            ("id", {"fpp": 2}, ValueError, "fpp"),
        ],
    )
    def test_a_mistake_is_refused_before_any_job(self, spark, columns, options, error, message):
        df = spark.range(9).selectExpr(
            "id",
            "array(id) list",
            "map(id, id) map",
            "parse_json('1') json",
            "'a' collate de german",
        )
        spark.sparkContext.setJobGroup("mistakes", "")
        with pytest.raises(error, match=message):
            build(df, columns, **options)
        assert spark.sparkContext.statusTracker().getJobIdsForGroup("mistakes") == []


class TestTwoExecutors:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls, home):
        settings = SETTINGS | {
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            # The keys are 3 MB, so they could not pass through the driver.
            "spark.driver.maxResultSize": "1m",
        }
        with session(TWO_EXECUTORS, settings) as spark:
            yield spark

    @pytest.mark.parametrize("kind", ["blocked", "static"])
    def test_tasks_that_fail_midway_change_nothing(self, spark, monkeypatch, kind):
        def fail_once(items):
            for item in items:
                yield item
                if TaskContext.get().attemptNumber() == 0:
                    raise OSError("a task that is retried")

        fetch = _cluster._fetch
        monkeypatch.setattr(_cluster, "_fetch", lambda rdd: fetch(rdd.mapPartitions(fail_once)))
        ids = spark.range(400_000, numPartitions=2).mapInArrow(fail_once, "id long")
        assert_built_as_locally(build(ids, "id", kind=kind), np.arange(400_000), kind=kind)

    @pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads /proc")
    def test_each_executor_maps_one_copy(self, spark):
        bloom, ids = Filter.from_keys(np.arange(1000)), spark.range(50_000, numPartitions=8)
        expected = np.flatnonzero(bloom.contains_many(np.arange(50_000))).tolist()
        for _ in range(2):
            assert passing(ids, bloom, "id") == expected
        assert len(spark.sparkContext.listFiles) == 1
        mapped = {
            word
            for process in descendants()
            for word in read_proc(process, "maps").split()
            if word.startswith(os.environ["SPARK_HOME"]) and word.endswith(".bloom")
        }
        assert len(mapped) == 2
