"""Numbers, booleans and times match by value, whatever holds them."""

import math
import pickle
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_reads_as, exact, holding

from bloomline import Filter

UNITS = ["s", "ms", "us", "ns"]
DAYS = [date(2024, 2, 29), None, date(1969, 12, 31), date(1700, 1, 1)]
LOCAL = [datetime(2024, 2, 29, 13, 0, 1), None, datetime(1969, 12, 31, 23, 59, 59)]
ZONED = [time and time.replace(tzinfo=UTC) for time in LOCAL]
EAST = timezone(timedelta(hours=9))


def assert_every_holder_reads_as(array, keys):
    """As Arrow, polars and both sorts of pandas column hold it."""
    holders = [array, array.dictionary_encode(), pl.Series(array), array.to_pandas()]
    holders += [array.to_pandas(types_mapper=pd.ArrowDtype), holders[-1].astype("category")]
    for column in holders:
        assert_reads_as(column, keys)
        assert_reads_as(column[1:], keys[1:])


def test_booleans():
    keys = [True, None, False, True] * 3
    assert_every_holder_reads_as(pa.array(keys), keys)
    assert_reads_as(pd.array(keys, "boolean"), keys)
    assert_reads_as(np.array([0, 1, 2], "u1").view(bool), [False, True, True])
    assert_reads_as(pa.array([0, 2], pa.int8()).cast(pa.bool8()), [False, True])
    assert holding([True]).contains_many([np.True_, False, 1]).tolist() == [True, False, False]


@pytest.mark.parametrize("code", ["f4", "f8"])
def test_floats(code):
    floats = np.array([0.1, np.nan, -0.0, 7, -2.5e-9, 2**24 - 1], code)
    keys = [Decimal("0.1"), None, 0, 7, Decimal("-25e-10"), 2**24 - 1]
    assert_every_holder_reads_as(pa.array(floats), keys)
    for column in floats, floats.astype(">" + code), list(floats), pd.array(floats):
        assert_reads_as(column, keys)
    masked = np.ma.masked_array(np.append(np.array([np.inf], code), floats), [1] + [0] * 6)
    assert_reads_as(masked, [None, *keys])


@pytest.mark.parametrize(("code", "digits"), [("f4", 24), ("f8", 53)])
def test_a_float_is_the_decimal_that_python_prints(code, digits):
    random = np.random.default_rng(1)
    any_bits = random.integers(0, 256, 16_000, "u1").view(code)
    # Few binary places, so that two spellings are often equally near.
    tied = random.integers(0, 2**digits, 2000) / 2.0 ** random.integers(1, 8, 2000)
    prices = random.integers(-(10**6), 10**6, 1000) / 1000
    powers = 2.0 ** -np.arange(1075)
    floats = np.concatenate([any_bits, *(part.astype(code) for part in (tied, prices, powers))])
    floats = floats[np.isfinite(floats)]
    floats = floats[abs(floats) < 2**digits]
    spelt = Filter.from_keys([Decimal(str(number)) for number in floats], 1e-9, kind="classic")
    assert floats[~spelt.contains_many(floats)].tolist() == []


@pytest.mark.parametrize(
    "keys", [[-(2.0**53)], [math.inf], np.array([2**24], "f4"), pa.array([2.0**53])], ids=ascii
)
def test_a_float_that_may_have_lost_digits_is_refused(keys):
    with pytest.raises(ValueError, match="dtype='Int64'"):
        exact().contains_many(keys)


@pytest.mark.parametrize(
    "arrow_type",
    [pa.decimal32(9, 2), pa.decimal64(18, 9), pa.decimal128(38, 30), pa.decimal256(76, 70)],
    ids=str,
)
def test_decimals(arrow_type):
    column = pa.array([Decimal("1.50"), None, Decimal(-1200), Decimal("-0.00")], arrow_type)
    assert_reads_as(column, [1.5, None, -1200, 0])
    assert_reads_as(column[2:], [-1200, 0])


def test_decimals_at_their_limits():
    wide = [
        Decimal(f"{sign}{digits}e-70") for sign in "+-" for digits in ("9" * 76, 2**128, 2**127)
    ]
    assert_reads_as(pa.array(wide, pa.decimal256(76, 70)), wide)
    whole = [2**128 - 2, -(2**127)]
    assert_reads_as(pa.array(map(Decimal, whole), pa.decimal256(50, 5)), whole)
    assert_reads_as(pa.array([Decimal(-1200)], pa.decimal128(5, -2)), [-1200])
    assert_reads_as(pl.Series([Decimal("1.50"), None]), [1.5, None])
    unusual = [Decimal("1e-999999999"), Decimal("0." + "7" * 5000), Decimal("0e50")]
    assert_reads_as([*unusual, Decimal("NaN")], [*unusual, None])
    too_large = pa.array([Decimal(2**128)], pa.decimal256(50))
    for keys in too_large, [Decimal("1e999999999")], [Decimal("-Infinity")]:
        with pytest.raises(ValueError, match="a decimal key must be"):
            exact().update(keys)


@pytest.mark.parametrize("arrow_type", [pa.date32(), pa.date64()], ids=str)
def test_a_date_is_its_midnight(arrow_type):
    midnights = [day and datetime(day.year, day.month, day.day) for day in DAYS]
    assert_every_holder_reads_as(pa.array(DAYS, arrow_type), midnights)
    assert_reads_as(DAYS, midnights)


@pytest.mark.parametrize("zone", [None, "UTC", "+09:00"])
@pytest.mark.parametrize("unit", UNITS)
def test_timestamps(unit, zone):
    keys = ZONED if zone else LOCAL
    column = pa.array(keys, pa.timestamp(unit, zone))
    assert_every_holder_reads_as(column, keys)
    assert_reads_as(list(column.to_pandas()), keys)


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "m", "15m", *UNITS])
def test_numpy_times(unit):
    times = np.array(["1970", "NaT", "1976"], f"M8[{unit}]")
    for column in times, times.astype(f">M8[{unit}]"), list(times):
        assert_reads_as(column, [date(1970, 1, 1), None, date(1976, 1, 1)])


def test_times_keep_their_nanoseconds_and_their_range():
    bloom = holding([pd.Timestamp(1), datetime.max, datetime.min.replace(microsecond=1)])
    assert bloom.contains_many(np.array([1, 0, 2], "M8[ns]")).tolist() == [True, False, False]
    assert bloom.contains_many(np.array(["9999-12-31T23:59:59.999999"], "M8[us]")).all()
    assert np.datetime64(1000, "ps") in bloom
    with pytest.raises(ValueError, match="nanoseconds"):
        bloom.add(np.datetime64(1001, "ps"))
    assert ZONED[0].astimezone(EAST) in holding(ZONED)


@pytest.mark.parametrize(("held", "other"), [(DAYS, ZONED), (ZONED, LOCAL), (ZONED, DAYS)])
def test_a_filter_refuses_the_other_sort_of_timestamp(held, other):
    filled = Filter.from_keys(held)
    for bloom in holding(held), pickle.loads(pickle.dumps(filled)):
        before = bloom.to_bytes()
        for call in bloom.add, bloom.add_if_new, bloom.__contains__:
            with pytest.raises(TypeError, match="zone"):
                call(other[0])
        for call in bloom.update, bloom.contains_many, bloom.add_many_if_new:
            for keys in other, pa.array(other), pd.Series(other):
                with pytest.raises(TypeError, match="zone"):
                    call(keys)
        assert bloom.to_bytes() == before
    with pytest.raises(TypeError, match="zone"):
        Filter.from_keys(held + other)


def test_a_merge_keeps_the_sort_of_timestamp_or_is_refused():
    with pytest.raises(TypeError, match="zone"):
        (holding([7]) | holding(ZONED)).add(DAYS[0])
    with pytest.raises(ValueError, match="zone"):
        holding(LOCAL) | holding(ZONED)


def test_only_a_timestamp_that_goes_in_is_recorded():
    bloom = exact()
    assert LOCAL[0] not in bloom
    bloom.update(pa.nulls(3, pa.date32()))
    with pytest.raises(TypeError):
        bloom.add_many_if_new([LOCAL[0], ZONED[0]])
    assert bloom.to_bytes() == exact().to_bytes()
    bloom.add(ZONED[0])
    with pytest.raises(TypeError):
        bloom.update([7, LOCAL[0]])
    assert 7 in bloom
    bloom.clear()
    assert bloom.to_bytes() == exact().to_bytes()


def test_a_filter_of_text_takes_values_that_have_one_spelling():
    bloom = holding(["2024-02-29", "-0.015", "7", "true"], key_type="text")
    assert bloom.contains_many([DAYS[0], -0.015, Decimal("7.0"), True]).all()
    for keys in LOCAL, pa.array(ZONED):
        with pytest.raises(TypeError, match="many ways"):
            bloom.contains_many(keys)


def test_a_pandas_index_never_joins_the_key():
    frame = pd.DataFrame({"id": [1, 2, 7, 5]})
    frame = frame[frame.id != 7]
    assert Filter.from_keys(frame).contains_many([1, 2, 5]).all()
    with pytest.raises(TypeError, match="pandas index"):
        Filter.from_keys(pa.Table.from_pandas(frame, preserve_index=True))
