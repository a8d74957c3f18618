"""Saving, and files that pass between Python, Rust and the command."""

import os
import pickle
from ipaddress import ip_address
from uuid import UUID

import pytest
from support import GOLDEN, KINDS, holding, run_command, run_python

from bloomline import Filter

# Those of the library's tests/library/golden.rs.
GOLDEN_KEYS = [
    *(bytes(byte ^ length for byte in range(length)) for length in range(201)),
    *(0, 1, -30, 2**64 - 1, -(2**127), 2**127 - 1, " Straße ", "ΟΔΟΣ", "+042"),
    *(ip_address("10.0.0.1"), ip_address("::1"), (7, "/home")),
]
SEEDED = {"layout": 1, "seed": 7}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("blocked", {"layout": 1}),
        ("blocked-layout-2", {}),
        ("classic", {"kind": "classic", "fpp": 1e-9}),
        ("compact", {"kind": "compact", "fpp": 1e-4}),
        ("counting", {"kind": "counting"}),
        ("blocked-text", {**SEEDED, "key_type": "text", "ignore_case": True, "trim": True}),
        ("blocked-integer", {**SEEDED, "key_type": "integer"}),
    ],
)
def test_python_writes_the_bytes_that_rust_did(name, options):
    bloom = Filter(250, **options)
    bloom.update(GOLDEN_KEYS)
    assert bloom.to_bytes() == (GOLDEN / f"{name}.bloom").read_bytes()


@pytest.mark.parametrize(
    ("key_type", "make"), [("text", "é{}".format), ("int", int), ("ip", ip_address), ("uuid", None)]
)
def test_files_pass_to_and_from_the_command(tmp_path, key_type, make):
    keys = [make(n) if make else UUID(int=n) for n in range(100)]
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    Filter.from_keys(keys[:50], 1e-6, key_type=key_type, seed=5).save(ours)
    assert run_command("query", ours, lines=keys) == [str(key) for key in keys[:50]]
    run_command("build", "-p", "1e-6", "--key-type", key_type, "-o", theirs, lines=keys[:50])
    assert Filter.load(theirs).contains_many(keys).tolist() == [True] * 50 + [False] * 50


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_store_gives_one_format(tmp_path, kind):
    bloom = Filter.from_keys(["Ada"], kind=kind, seed=9, ignore_case=True)
    data, path = bloom.to_bytes(), tmp_path / "é.bloom"
    copies = [Filter.from_bytes(form(data)) for form in (bytes, bytearray, memoryview)]
    for form in str, os.fsencode, lambda path: path:
        bloom.save(form(path))
        assert path.read_bytes() == data
        copies.append(Filter.load(form(path)))
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        copies.append(pickle.loads(pickle.dumps(bloom, protocol)))
    assert all(copy.to_bytes() == data and "ADA" in copy for copy in copies)


def test_another_process_finds_the_keys(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps(holding(["ada"])))
    code = "import pickle; print('ada' in pickle.load(open('pickled', 'rb')))"
    assert run_python(code, tmp_path) == "True"


def test_a_pickle_names_only_public_things():
    data = Filter(1).to_bytes()
    head = b"\x80\x03cbuiltins\ngetattr\ncbloomline\nFilter\nX\n\0\0\0from_bytes\x86RB"
    stored = head + len(data).to_bytes(4, "little") + data + b"\x85R."
    assert pickle.loads(stored).to_bytes() == data
    assert b"_native" not in pickle.dumps(Filter(1))
