"""A filter that was filled from columns finds keys that its user's tools call equal, or refuses."""

from datetime import date
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import exact, holding, stored

from bloomline import Filter

IDS, UUIDS, DAYS = [7, 42], [UUID(int=7), UUID(int=42)], [date(2024, 2, 29)]


def updated(keys, **options):
    bloom = exact(**options)
    bloom.update(keys)
    return bloom


def deduplicated(keys, **options):
    bloom = exact(**options)
    bloom.add_many_if_new(keys)
    return bloom


def static(keys, **options):
    return Filter.from_keys(keys, kind="static", **options)


ROUTES = [Filter.from_keys, static, updated, deduplicated]


def assert_refuses(bloom, keys, reason):
    before = bloom.to_bytes()
    calls = [(bloom.contains_many, keys), (bloom.contains_many, pd.Series(keys))]
    calls += [(bloom.__contains__, keys[0])]
    if bloom.kind != "static":
        calls += [(bloom.add_many_if_new, keys), (bloom.add_if_new, keys[0])]
    for call, given in calls:
        with pytest.raises(TypeError, match=reason):
            call(given)
    assert bloom.to_bytes() == before


@pytest.mark.parametrize("fill", ROUTES)
@pytest.mark.parametrize("column", [np.array, pa.array, pd.Series, pl.Series])
@pytest.mark.parametrize("values", [IDS, UUIDS, DAYS], ids=["ids", "uuids", "days"])
def test_values_and_their_text_are_never_missed_in_silence(fill, column, values):
    texts = list(map(str, values))
    for held, other in (values, texts), (texts, values):
        bloom = fill(column(held))
        for each in bloom, Filter.from_bytes(bloom.to_bytes()):
            assert each.contains_many(held).all()
            assert_refuses(each, other, "would never find")


@pytest.mark.parametrize("fill", ROUTES)
@pytest.mark.parametrize("table", [pa.table, pd.DataFrame, pl.DataFrame])
def test_other_columns_are_refused(fill, table):
    bloom = Filter.from_bytes(fill(table({"id": IDS, "name": ["a", None]})).to_bytes())
    assert bloom.contains_many([(7, "a"), (42, None)]).all()
    assert_refuses(bloom, IDS, "number of columns")
    assert_refuses(bloom, [(7, "a", 1)], "number of columns")
    assert_refuses(bloom, [("a", 7)], "would never find")


@pytest.mark.parametrize("fill", ROUTES)
def test_keys_that_can_match_are_found(fill):
    assert fill(np.array(IDS)).contains_many([7.0, Decimal(42)]).all()
    assert fill(pa.array(["a"])).contains_many(pa.array([b"a"])).all()
    assert fill(np.array(IDS), key_type="integer").contains_many(pa.array(["7", "042"])).all()
    assert fill(pa.array(map(str, UUIDS)), key_type="uuid").contains_many(pd.Series(UUIDS)).all()


def test_a_column_that_its_key_type_excludes_is_refused():
    bloom = exact(key_type="uuid")
    for call in bloom.update, bloom.contains_many:
        for keys in np.array(IDS), pa.table({"id": IDS}):
            with pytest.raises(TypeError, match="never matches"):
                call(keys)


def test_a_filter_that_records_only_its_dates_takes_columns_with_dates_in_the_same_places():
    [day] = DAYS
    days, rows = holding([day]), holding([(1, day)])
    assert rows.contains_many(pa.table({"id": [1], "day": [day]})).all()
    for bloom, row in (days, [str(day)]), (days, [day, 1]), (rows, [day, 1]), (rows, [day]):
        with pytest.raises(TypeError, match=r"would never find|number of columns"):
            bloom.contains_many(pd.DataFrame([row]))


def test_text_that_spells_no_value_gets_its_answer_unless_it_is_a_column():
    bloom = updated(np.array(IDS))
    assert "ada" not in bloom
    for collect in list, iter:
        assert bloom.contains_many(collect(["ada", 7, None])).tolist() == [False, True, False]
        with pytest.raises(TypeError, match="would never find"):
            bloom.contains_many(collect(["ada", "7"]))
    with pytest.raises(TypeError, match="would never find"):
        bloom.contains_many(pd.Series(["ada"], dtype=object))
    with pytest.raises(KeyError):
        Filter.from_keys(np.array(IDS), 1e-6, kind="counting").remove("ada")
    one, many = bloom.copy(), bloom.copy()
    assert one.add_if_new("ada") and many.add_many_if_new(["ada"]).all()
    assert all(each.contains_many(pa.array(["ada"])).all() for each in (one, many))


def test_a_column_of_nulls_has_no_sort():
    """Readers of CSV give it any type."""
    bloom = updated(pd.DataFrame({"id": [7], "name": ["a"]}))
    assert bloom.add_many_if_new(pd.DataFrame({"id": [7], "name": [np.nan]})).all()
    assert not updated(np.array(IDS)).contains_many(pa.nulls(2, pa.string())).any()


@pytest.mark.parametrize("add", [Filter.add, lambda bloom, key: bloom.update(pa.array([key]))])
def test_a_filter_may_still_be_given_a_mix(add):
    bloom = updated(np.array(IDS))
    add(bloom, "007")
    assert stored(bloom) == stored(holding([*IDS, "007"]))
    assert bloom.contains_many([7, "007", "7"]).tolist() == [True, True, False]


def test_it_merges_with_a_filter_that_has_no_record():
    ids, unrecorded = updated(np.array(IDS)), holding(["7"])
    for merged in ids | unrecorded, unrecorded | ids:
        assert merged.to_bytes() == holding([*IDS, "7"]).to_bytes()
    assert_refuses(exact() | ids | updated(np.array([1])), ["7"], "would never find")
