"""Batch calls on the columns of pandas and polars."""

from uuid import UUID

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_reads_as, exact, holding, run_python

from bloomline import Filter

TEXTS = ["ada", None, "", "a name too long for a view", "ada"]
# Floats cannot tell these apart.
IDS = [2**62 + 1, None, -3, 2**62, -3]
OBJECTS = [UUID(int=1), None, "ada", 7, (1, 2)]


@pytest.mark.parametrize(
    ("keys", "dtype"),
    [
        *((TEXTS, dtype) for dtype in (None, object, "string[python]", "string[pyarrow]")),
        *((IDS, dtype) for dtype in (object, "Int64", "int64[pyarrow]")),
        (TEXTS, "category"),
        ([1, None, 255], "UInt8"),
        ([1, 2, 1], None),
        ([1, 0, 0, 2], "Sparse[int]"),
        (OBJECTS, object),
    ],
)
def test_pandas(keys, dtype):
    series = pd.Series(keys, dtype=dtype)
    for column in series, series.array, pd.Index(series):
        assert_reads_as(column, keys)
    assert_reads_as(series[::-2], keys[::-2])


def test_pandas_categories_of_integers_keep_every_digit():
    assert_reads_as(
        pd.Series(pd.Categorical.from_codes([0, -1, 1, 2, 1], [IDS[0], -3, 2**62])), IDS
    )


def test_pandas_indexes():
    assert_reads_as(pd.RangeIndex(5), list(range(5)))
    assert_reads_as(pd.MultiIndex.from_tuples([(1, "a"), (2, "b")]), [(1, "a"), (2, "b")])


def test_a_pandas_integer_column_that_became_floats_is_refused():
    with pytest.raises(ValueError, match="dtype='Int64'"):
        exact().update(pd.Series(IDS))


@pytest.mark.parametrize(
    "column",
    [
        pd.timedelta_range("1s", periods=1),
        pd.Series(pd.timedelta_range("1s", periods=1, unit="ns"), dtype="category"),
        pd.period_range("2000", periods=1, freq="D"),
        pl.Series([1], dtype=pl.Duration),
    ],
)
def test_other_types_are_refused(column):
    with pytest.raises(TypeError, match="key"):
        exact().update(column)


def test_pandas_needs_no_pyarrow():
    code = """
        import sys
        sys.modules["pyarrow"] = None
        import pandas as pd
        from bloomline import Filter
        for column in pd.Series(["a", None]), pd.Series([1, None], dtype="Int64"):
            print(Filter(9).add_many_if_new(column).tolist())
    """
    assert run_python(code).splitlines() == ["[True, False]"] * 2


@pytest.mark.parametrize(
    ("keys", "dtype"),
    [
        (TEXTS, pl.String),
        (TEXTS, pl.Categorical),
        (TEXTS, pl.Enum(["unused", "ada", "", TEXTS[3]])),
        ([b"\xff", None, b"\0" * 20], pl.Binary),
        (IDS, pl.Int64),
        ([2**100, None, -1], pl.Int128),
        ([None, None], pl.Null),
        (OBJECTS, pl.Object),
    ],
)
def test_polars(keys, dtype):
    series = pl.Series(keys, dtype=dtype)
    assert_reads_as(series, keys)
    assert_reads_as(pl.concat([series[1:], series], rechunk=False), keys[1:] + keys)


def test_wrapped_polars_objects_are_never_read_as_their_addresses():
    series = pl.Series("id", OBJECTS, dtype=pl.Object)
    assert_reads_as(nw.from_native(series, series_only=True), OBJECTS)
    assert_reads_as(nw.from_native(series.to_frame()), OBJECTS)

    class Wrapper:
        def __arrow_c_stream__(self, requested_schema=None):
            return series.__arrow_c_stream__()

    with pytest.raises(TypeError, match="addresses"):
        exact().update(Wrapper())


class DistantFrame:
    """Like those of Dask and of pandas on Spark, it iterates over the names of its columns."""

    columns, dtypes = ("id",), ("int64",)

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize(
    "frame",
    [DistantFrame(), pl.LazyFrame({"id": [1]}), nw.from_native(pl.LazyFrame({"id": [1]}))],
    ids=lambda frame: type(frame).__module__,
)
def test_a_frame_that_lends_no_rows_is_refused(frame):
    with pytest.raises(TypeError, match=r"collect\(\), compute\(\)"):
        Filter.from_keys(frame)


def test_a_reader_is_read_or_names_the_way_on():
    table, file = pa.table({"id": [1, 2]}), pa.BufferOutputStream()
    assert Filter.from_keys(table.to_reader()).contains_many([1, 2]).all()
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write(table)
    with pytest.raises(TypeError, match="into a table or into batches"):
        Filter.from_keys(pa.ipc.open_file(file.getvalue()))


def test_the_answers_index_a_frame():
    banned, rows = holding(["ada"]), {"name": TEXTS, "row": range(5)}
    frame = pd.DataFrame(rows, index=list("edcba"))
    assert frame[~banned.contains_many(frame["name"])]["row"].tolist() == [1, 2, 3]
    frame = pl.DataFrame(rows)
    assert frame.filter(banned.contains_many(frame["name"]))["row"].to_list() == [0, 4]
