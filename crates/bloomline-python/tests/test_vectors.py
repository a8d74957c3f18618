"""The test data of every language, which docs/format.md describes."""

import struct
from collections import defaultdict
from datetime import date, datetime
from decimal import Decimal
from ipaddress import ip_address
from urllib.parse import unquote
from uuid import UUID

import pytest
from support import GOLDEN

from bloomline import Filter

READERS = {
    "int": int,
    "text": unquote,
    "bytes": bytes.fromhex,
    "uuid": UUID,
    "ip": ip_address,
    "bool": "true".__eq__,
    "decimal": Decimal,
    "float": float,
    "date": date.fromisoformat,
    "time": datetime.fromisoformat,
    "instant": datetime.fromisoformat,
}
RUST_ONLY = ("socket:", "sequence:", "none:")

ROWS = defaultdict(list)
for line in (GOLDEN / "keys.tsv").read_text().splitlines()[1:]:
    name, expected, answer, *fields = line.split("\t")
    if not any(field.startswith(RUST_ONLY) for field in fields):
        parts = [READERS[sort](value) for sort, value in (field.split(":", 1) for field in fields)]
        key = tuple(parts) if len(parts) > 1 else parts[0]
        ROWS[name].append((key, int(expected, 16), answer != "absent"))


@pytest.mark.parametrize("name", ROWS)
def test_every_row_has_its_hash_and_its_answer(name):
    bloom = Filter.load(GOLDEN / name)
    for key, expected, found in ROWS[name]:
        assert struct.unpack("<Q", bloom._hashes([key])) == (expected,), key
        assert (key in bloom) == found, key
        assert bloom.contains_many([key]).tolist() == [found], key
