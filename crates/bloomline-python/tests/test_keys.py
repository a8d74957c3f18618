"""What is a key, and that it hashes as the library's does."""

import enum
import struct
from collections import namedtuple
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from ipaddress import ip_address, ip_interface
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import assert_reads_as, exact, holding

from bloomline import Filter

AN_ID = UUID("67e55044-10b1-426f-9247-bb680e5fe0c8")


@pytest.mark.parametrize(
    ("key", "settings", "hashed"),
    [
        (True, 0, 0x45B73397A8948FB2),
        (-1.5, 0, 0x8AF40AD9FB2C7146),
        (Decimal("1.234567890123456789012345678901234567891"), 0, 0xCE25FBAD1510995E),
        (date(2024, 2, 29), 0xFFF << 16, 0xCFB1F3AEDB4D599A),
        (datetime.fromtimestamp(1.5, UTC), 0xFFF << 28, 0xC75DF976E17A7DB4),
    ],
)
def test_a_value_has_the_hash_that_rust_gives_it(key, settings, hashed):
    data = holding([key]).to_bytes()
    assert struct.unpack_from("<Q", data, 24) == (settings,)
    assert_holds_only(data, hashed)


def assert_holds_only(data, hashed):
    header, blocks, k = (int.from_bytes(data[at : at + 4], "little") for at in (12, 104, 112))
    bits = 0
    for _ in range(k):
        bits |= 1 << (hashed * 512 * blocks >> 64)
        hashed = (hashed * 0xD1342543DE82EF95 + 1) % 2**64
    assert data[header:-4] == bits.to_bytes(64 * blocks, "little")


@pytest.mark.parametrize(
    ("one", "other", "options"),
    [
        ("é", "é".encode(), {}),
        (bytearray(b"a"), b"a", {}),
        ((memoryview(b"a"), 1), (b"a", 1), {}),
        (np.str_("a"), np.bytes_(b"a"), {}),
        (enum.StrEnum("Name", ["ada"]).ada, "ada", {}),
        (enum.IntEnum("Level", ["low"]).low, 1, {}),
        (np.int8(-5), -5, {}),
        (np.uint64(2**64 - 1), 2**64 - 1, {}),
        (2**128 - 1, -1, {}),
        (AN_ID, AN_ID.bytes, {}),
        (ip_address("::ffff:10.0.0.1"), ip_address("10.0.0.1"), {}),
        (namedtuple("Visit", "user page")(np.int32(7), "/"), (7, b"/"), {}),
        ("Straße", "STRASSE", {"ignore_case": True}),
        ((" a\n", 1), ("a", 1), {"trim": True}),
        ("é", "e\u0301", {"normalize": True}),
        (42, "+042", {"key_type": "integer"}),
        (2**128 - 1, str(2**128 - 1), {"key_type": "text"}),
        (AN_ID, str(AN_ID), {"key_type": "text"}),
        (AN_ID, AN_ID.hex.upper(), {"key_type": "uuid"}),
        (ip_address("2001:db8::1"), "2001:DB8:0::1", {"key_type": "ip"}),
        (b" A", " 2041 ", {"key_type": "hex", "trim": True, "ignore_case": True}),
        ((1, None), (1.0, np.nan), {}),
        (ip_address("fe80::1%eth0"), "fe80::1", {"key_type": "ip"}),
    ],
)
def test_the_same_key(one, other, options):
    assert other in holding([one], **options)
    assert holding([one], **options).contains_many([other, one]).all()


def test_different_keys():
    keys = [1, "1", -1, 2**63, 2**64 - 1, 2**64, -(2**127), "a", "A", "a\0", "", AN_ID, str(AN_ID)]
    keys += [("ab", "c"), ("a", "bc"), ((1, 2), 3), (1, (2, 3)), ip_address("0.0.0.1")]
    keys += [tuple(int(at == one) for at in range(n)) for n in range(2, 13) for one in range(n)]
    assert_reads_as(keys, keys)


def test_quick_integers_is_another_hash():
    keys = list(range(-50, 50))
    assert_reads_as(np.array(keys), keys, quick_integers=True)
    assert holding(keys, quick_integers=True).to_bytes()[-4:] != holding(keys).to_bytes()[-4:]


@pytest.mark.parametrize("text", ["abc", "0xab", " ab ", "gg", "é"])
def test_a_filter_of_digests_refuses_other_text(text):
    bloom = exact(key_type="hex")
    for keys in ["ab", text], [(1, text)], np.array([text]), pd.Series([text]):
        with pytest.raises(ValueError, match="hexadecimal"):
            bloom.contains_many(keys)
    with pytest.raises(ValueError, match="hexadecimal"):
        bloom.add(text)


def nested(depth):
    key = 0
    for _ in range(depth):
        key = (key, 0)
    return key


@pytest.mark.parametrize(
    ("key", "error", "advice"),
    [
        (np.zeros(1, "i4,O")[0], TypeError, r"pass tuple\(record\), or the whole array"),
        (memoryview(np.array(["ada"], object)), TypeError, "convert it"),
        ({1, 2}, TypeError, "sorted"),
        (pa.record_batch({"id": [1]}), TypeError, "each batch or column by itself"),
        (pd.DataFrame({"id": [1]}), TypeError, "each batch or column by itself"),
        ([1, 2], TypeError, "update or contains_many"),
        (np.array(1), TypeError, "update or contains_many"),
        (timedelta(1), TypeError, "convert it"),
        (np.timedelta64(1, "ns"), TypeError, "convert it"),
        (ip_interface("10.0.0.1/8"), TypeError, "convert it"),
        ((), TypeError, "2 to 12"),
        ((1,), TypeError, "2 to 12"),
        ((1,) * 13, TypeError, "2 to 12"),
        ((1, 2j), TypeError, "complex"),
        (nested(17), ValueError, "16 deep"),
        (2**128, OverflowError, "str or bytes"),
        (-(2**127) - 1, OverflowError, "str or bytes"),
        ("\ud800", UnicodeEncodeError, "surrogates"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_key_is_refused_with_advice(key, error, advice):
    bloom = exact()
    for call in bloom.add, bloom.add_if_new, bloom.remove, bloom.__contains__:
        with pytest.raises(error, match=advice):
            call(key)
    for call in bloom.update, bloom.contains_many, bloom.add_many_if_new, Filter.from_keys:
        with pytest.raises(error, match=advice):
            call([key])
    assert bloom.to_bytes() == exact().to_bytes()


@pytest.mark.parametrize(
    "null",
    [None, np.nan, np.float32("nan"), np.datetime64("NaT", "s"), pd.NA, pd.NaT, np.ma.masked],
)
def test_a_null_is_skipped_in_a_batch_and_refused_alone(null):
    assert_reads_as([null, "a", null, null, 1, null], [None, "a", None, None, 1, None])
    with pytest.raises(TypeError, match="null"):
        exact().add(null)
