"""Batch calls on numpy arrays."""

from array import array as plain_array

import numpy as np
import pytest
from support import assert_reads_as, exact, holding

from bloomline import Filter


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integers_of_any_type_order_and_stride(code, order):
    limits = np.iinfo(code)
    drawn = np.random.default_rng(1).integers(limits.min, limits.max, 1100, code)
    keys = [limits.min, limits.max, *drawn.tolist()]
    array = np.array(keys, order + code)
    for rows in np.s_[:], np.s_[::-3], np.s_[5:6], np.s_[:0]:
        assert_reads_as(array[rows], keys[rows])


def test_integers_that_are_unaligned_read_only_or_broadcast():
    unaligned = np.frombuffer(b"\0" + np.arange(50).tobytes(), np.int64, offset=1)
    assert_reads_as(unaligned, list(range(50)))
    assert_reads_as(np.broadcast_to(7, 20), [7] * 20)


def test_a_long_strided_array_is_read_whole():
    keys = np.arange(300_000)[::2]
    assert Filter.from_keys(keys).to_bytes() == Filter.from_keys(keys.copy()).to_bytes()


@pytest.mark.parametrize("key_type", ["text", "integer"])
def test_key_settings_apply(key_type):
    assert_reads_as(np.arange(-20, 20), list(range(-20, 20)), key_type=key_type)


@pytest.mark.parametrize("dtype", ["U", ">U9", "T", object])
def test_text_loses_its_padding(dtype):
    keys = ["", "a", "naïve 😀", "a\0b", "a"]
    assert_reads_as(np.array(keys, dtype), keys)


def test_padded_bytes_are_text_or_are_refused():
    assert_reads_as(np.array([b"a", "né".encode(), b""], "S4"), ["a", "né", ""])
    assert_reads_as(np.array([b"\xff\0\1"]), [b"\xff\0\1"])
    digests = np.random.default_rng(1).integers(0, 256, 16 * 2000, "u1").view("S16")
    for keys in digests, list(digests), np.rec.fromarrays([digests, digests]):
        bloom = exact()
        with pytest.raises(ValueError, match="trailing zero bytes"):
            bloom.update(keys)
        assert bloom.to_bytes() == exact().to_bytes()
    whole = [bytes(row) for row in digests.view("u1").reshape(-1, 16)]
    assert_reads_as(digests.view("V16"), whole)
    assert_reads_as(list(digests.view("V16")), whole)


def test_a_record_is_the_tuple_of_its_fields():
    records = np.array([(1, "ada")], "i4,O")
    assert_reads_as(records, [(1, "ada")])
    assert tuple(records[0]) in holding([(1, "ada")])


@pytest.mark.parametrize("null", [None, np.nan])
def test_missing_strings_are_nulls(null):
    assert_reads_as(np.array(["a", null], np.dtypes.StringDType(na_object=null)), ["a", None])


@pytest.mark.parametrize("dtype", ["<i8", ">u2", "U", object])
def test_masked_rows_are_nulls(dtype):
    array = np.ma.masked_array(np.arange(1500).astype(dtype), np.arange(1500) % 7 == 0)
    for rows in array, array[3::2], np.ma.masked_array(array.data):
        assert_reads_as(rows, rows.tolist())


@pytest.mark.parametrize("dtype", ["f2", "c16", "m8[ns]", "i4,m8[ns]"])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match="not a key type"):
        exact().update(np.zeros(3, dtype))


@pytest.mark.parametrize("shape", [(), (3, 2)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="one dimension"):
        exact().update(np.zeros(shape, int))


def test_the_standard_librarys_float32_array_is_not_widened():
    assert_reads_as(plain_array("f", [0.1, 2.5]), [0.1, 2.5])
