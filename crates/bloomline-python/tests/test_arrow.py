"""Batch calls on Arrow arrays and streams."""

import ctypes
import struct
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from support import assert_reads_as, exact

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TEXTS = [pa.string(), pa.large_string(), pa.string_view()]
BINARIES = [pa.binary(), pa.large_binary(), pa.binary_view()]
WORDS = [f"{n % 900}é" * (n % 900 % 7) for n in range(1300)]


def with_nulls(keys):
    return [None if row % 5 == 0 else key for row, key in enumerate(keys)]


def assert_reads_in_every_form(array, **options):
    chunks = [array[:3], array[3:3], array[3:]]
    for form in array, array[11:], array[5:6], array[9:9], pa.chunked_array(chunks):
        assert_reads_as(form, form.to_pylist(), **options)


@pytest.mark.parametrize("spoil", [list, with_nulls])
@pytest.mark.parametrize("name", INTEGERS)
def test_integers(name, spoil):
    limits = np.iinfo(name)
    keys = [0, limits.min, limits.max, *(n % 100 for n in range(1100))]
    assert_reads_in_every_form(pa.array(spoil(keys), name))


@pytest.mark.parametrize("spoil", [list, with_nulls])
@pytest.mark.parametrize("arrow_type", TEXTS + BINARIES, ids=str)
def test_text_and_binary(arrow_type, spoil):
    assert_reads_in_every_form(pa.array(spoil(WORDS), arrow_type))


def test_views_into_several_buffers():
    parts = [pa.array([letter * 12, letter * 13, None] * 2, pa.string_view()) for letter in "abc"]
    assert_reads_in_every_form(pa.concat_arrays(parts))


def test_fixed_width_binary_keeps_its_zeros():
    assert_reads_in_every_form(pa.array(with_nulls([b"a\0\0", b"abc"] * 9), pa.binary(3)))


@pytest.mark.parametrize("key_type", [None, "text", "uuid"])
def test_uuids(key_type):
    ids = pa.array(with_nulls([UUID(int=n).bytes for n in range(20)]), pa.uuid())
    assert_reads_in_every_form(ids, key_type=key_type)


@pytest.mark.parametrize("arrow_type", TEXTS + BINARIES, ids=str)
def test_hexadecimal_text_is_decoded_and_binary_is_not(arrow_type):
    column = pa.array(with_nulls([f"{n:040X}" for n in range(20)]), arrow_type)
    assert_reads_in_every_form(column, key_type="hex", ignore_case=True)


def test_key_settings_apply():
    keys = with_nulls([f" Key{n} " for n in range(20)])
    assert_reads_in_every_form(pa.array(keys), ignore_case=True, trim=True)


def test_columns_with_no_value():
    for arrow_type in pa.null(), pa.string(), pa.string_view(), pa.int8():
        assert_reads_in_every_form(pa.nulls(20, arrow_type))
        assert_reads_as(pa.chunked_array([], arrow_type), [])


@pytest.mark.parametrize("index_type", INTEGERS)
@pytest.mark.parametrize("values", [["x", "a", None, "b" * 20], [9, -1, None, 5]])
def test_dictionaries_with_nulls_on_both_sides(index_type, values):
    indices = pa.array(with_nulls([0, 1, 2] * 9), index_type)
    assert_reads_in_every_form(pa.DictionaryArray.from_arrays(indices, pa.array(values)[1:]))


def test_each_chunk_has_its_own_dictionary_and_unused_values_stay_out():
    first, second = (pa.array(keys).dictionary_encode() for keys in (["a", "b"], ["c", "a"]))
    assert_reads_as(pa.chunked_array([first[:1], second]), ["a", "c", "a"])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pa.array(np.ones(1, "f2")), "format 'e'"),
        (pa.array([1], pa.duration("s")).dictionary_encode(), "same unit"),
        (pa.array([[1]]), "convert the column"),
        (pa.array(["1"], pa.json_()), "arrow.json"),
        (pa.table({"id": [1], "tags": [[1]]})[:0], "convert the column"),
    ],
)
def test_other_types_are_refused(column, message):
    with pytest.raises(TypeError, match=message):
        exact().update(column)


def test_the_data_is_released():
    before = pa.total_allocated_bytes()
    exact().update(pa.array(WORDS))
    exact().update(pa.chunked_array([WORDS, WORDS]))
    with pytest.raises(TypeError):
        exact().update(pa.chunked_array([[[0.5]] * 100]))
    assert pa.total_allocated_bytes() == before


class Exported:
    """An array's capsules, which a test can damage."""

    def __init__(self, array):
        self.capsules = array.__arrow_c_array__()

    def __arrow_c_array__(self, requested_schema=None):
        return self.capsules


def words_in(capsule, name):
    """The structure in a capsule, as 64-bit words."""
    signature = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p)
    return signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)


@pytest.mark.parametrize(
    ("word", "value"),
    [(0, -1), (0, 2**62), (1, 1), (2, -1), (2, 2**63 - 1), (3, 1), (3, -1), (5, 0)],
    ids=["length", "huge", "nulls", "offset", "overflow", "few", "negative", "no buffers"],
)
def test_a_malformed_structure_is_an_error(word, value):
    exported = Exported(pa.array([1, 2]))
    words_in(exported.capsules[1], b"arrow_array")[word] = value
    with pytest.raises(ValueError, match="malformed Arrow data"):
        exact().update(exported)


@pytest.mark.parametrize(
    ("array", "buffer", "at", "value"),
    [
        (lambda: pa.array(["ab", "cd"]), 1, 4, 9),
        (lambda: pa.array(["ab", "cd"]), 1, 0, -1),
        (lambda: pa.array(["ab", "cd"]), 1, 8, -1),
        (lambda: pa.array(["a" * 20], pa.string_view()), 1, 0, 1 << 30),
        (lambda: pa.array(["a" * 20], pa.string_view()), 1, 0, -1),
        (lambda: pa.array(["a" * 20], pa.string_view()), 1, 8, 5),
        (lambda: pa.array(["a" * 20], pa.string_view()), 1, 12, 1 << 30),
        (lambda: pa.array(["a"]).dictionary_encode(), 1, 0, 1),
        (lambda: pa.array(["a"]).dictionary_encode(), 1, 0, -1),
    ],
)
def test_a_wild_offset_or_index_is_an_error(array, buffer, at, value):
    column = array()
    ctypes.memmove(column.buffers()[buffer].address + at, struct.pack("i", value), 4)
    with pytest.raises(ValueError, match="malformed Arrow data"):
        exact().update(column)


@pytest.mark.parametrize(("word", "value"), [(0, 3), (2, 1), (4, 1)])
def test_a_malformed_table_is_an_error(word, value):
    exported = Exported(pa.record_batch({"a": [1, 2], "b": [3, 4]}))
    words_in(exported.capsules[1], b"arrow_array")[word] = value
    with pytest.raises(ValueError, match="malformed Arrow data"):
        exact().update(exported)


def test_wrong_or_spent_capsules_are_errors():
    exported = Exported(pa.array([1]))
    schema, array = exported.capsules
    exact().update(exported)
    other_type = pa.array([1]).dictionary_encode().__arrow_c_array__()[0]
    mismatched = other_type, pa.array([1]).__arrow_c_array__()[1]
    for exported.capsules in (schema, array), (array, schema), (1, 2), None, mismatched:
        with pytest.raises((TypeError, ValueError)):
            exact().update(exported)


def test_a_stream_that_fails_is_not_taken_for_one_that_ends():
    cause = ctypes.create_string_buffer(b"disk on fire")
    get_next = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 5)
    get_last_error = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: ctypes.addressof(cause))

    class Failing:
        def __arrow_c_stream__(self, requested_schema=None):
            capsule = pa.chunked_array([[1]]).__arrow_c_stream__()
            words = words_in(capsule, b"arrow_array_stream")
            for word, callback in (1, get_next), (2, get_last_error):
                words[word] = ctypes.cast(callback, ctypes.c_void_p).value
            return capsule

    with pytest.raises(OSError, match="disk on fire"):
        exact().update(Failing())
