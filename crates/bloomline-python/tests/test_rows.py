"""A row of a table is the tuple of its values."""

from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_reads_as, exact, holding, stored

from bloomline import Filter

DAY, NOON = date(2024, 2, 29), datetime(2024, 2, 29, 12, tzinfo=UTC)
ROWS = [
    (1, "ada", DAY, NOON, Decimal("1.50"), True, 0.1),
    (None, "grace", None, NOON, None, False, None),
    (2**62 + 1, None, DAY, None, Decimal("-7.00"), None, 2.0),
    (None,) * 7,
] * 2


def table_of(rows):
    return pa.table({str(at): list(column) for at, column in enumerate(zip(*rows, strict=True))})


@pytest.mark.parametrize("width", [2, 3, 7])
def test_every_sort_of_table(width):
    rows = [row[:width] for row in ROWS]
    table = table_of(rows)
    tables = [table, table.to_batches()[0], pa.concat_tables([table[:3], table[3:]])]
    tables += [table.to_struct_array(), pl.DataFrame(table), pl.DataFrame(table).to_struct()]
    tables += [table.to_pandas(types_mapper=pd.ArrowDtype), pd.DataFrame(rows, dtype=object)]
    tables += [table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)]
    for form in tables:
        for part in np.s_[:], np.s_[3:], np.s_[1:2], np.s_[:0]:
            assert_reads_as(form[part], rows[part])


def test_long_tables():
    ids = np.arange(70_000)
    columns = {"a": ids, "b": np.where(ids % 3, ids / 4, np.nan), "c": ids % 5}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    expected = stored(Filter.from_keys(rows))
    frame = pd.DataFrame(columns).astype({"c": "category"})
    records = np.rec.fromarrays(list(columns.values()))
    for table in pa.table(columns), frame, pl.DataFrame(columns), records:
        assert stored(Filter.from_keys(table)) == expected


def test_columns_that_arrow_cannot_hold():
    rows = [(UUID(int=1), 2**100), (None, -1)]
    schema = {"id": pl.Object, "count": pl.Int128}
    assert_reads_as(pl.DataFrame(rows, schema, orient="row"), rows)
    assert_reads_as(pd.DataFrame(rows, columns=["same", "same"]), rows)


def test_one_column_is_that_column():
    keys = [0.5, None, 2, None, None, 3]
    table = pa.table({"a": keys})
    for form in table, table.to_pandas(), pl.DataFrame(table):
        assert_reads_as(form, keys)
    values = pa.array([0.5, np.nan, 2, 9, None, 3])
    is_null = pa.array([False, False, False, True, False, False])
    assert_reads_as(pa.StructArray.from_arrays([values], ["a"], mask=is_null), keys)


def test_a_null_struct_is_a_null_and_its_values_are_not_read():
    columns = [pa.array([0, 1, 2, 3])[1:], pa.array([0.5, np.inf, None])]
    inner = pa.StructArray.from_arrays(columns, "ab", mask=pa.array([False, True, False]))
    keys = [(1, 0.5), None, (3, None)]
    assert_reads_as(inner, keys)
    assert_reads_as(inner[1:], keys[1:])
    assert_reads_as(pa.table({"key": inner, "n": [7] * 3}), [(key, 7) for key in keys])


def test_settings_apply_to_each_column():
    table = pa.table({"digest": ["C0FFEE"], "raw": [b"12"]})
    assert_reads_as(table, [(b"\xc0\xff\xee", "3132")], key_type="hex")


def test_twelve_columns_are_the_most():
    assert_reads_as(table_of([range(12)]), [tuple(range(12))])
    wide = table_of([range(13)])
    for table in wide, wide[:0], wide.to_pandas(), pl.DataFrame(wide), pa.table({}), pd.DataFrame():
        with pytest.raises(TypeError, match="1 to 12 columns"):
            exact().update(table)


def test_each_column_keeps_to_its_sort_of_timestamp():
    bloom = holding([(DAY, None), (None, NOON), (DAY, NOON)])
    for row in (NOON, NOON), (DAY, DAY):
        table = table_of([row])
        for keys in [row], table, pl.DataFrame(table):
            with pytest.raises(TypeError, match="zone"):
                bloom.contains_many(keys)
