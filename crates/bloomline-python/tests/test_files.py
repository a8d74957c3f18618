"""Saving, and files that pass between Python, Rust and the command."""

import errno
import os
import pickle
import struct
import zlib
from datetime import timedelta
from ipaddress import ip_address
from uuid import UUID

import pytest
from support import KINDS, ROOT, holding, run_command, run_python

from bloomline import Filter

GOLDEN = ROOT / "crates/bloomline/tests/data/golden"
# Those of the library's tests/library/golden.rs.
GOLDEN_KEYS = [
    *(bytes(byte ^ length for byte in range(length)) for length in range(201)),
    *(0, 1, -30, 2**64 - 1, -(2**127), 2**127 - 1, " Straße ", "ΟΔΟΣ", "+042"),
    *(ip_address("10.0.0.1"), ip_address("::1"), (7, "/home")),
]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("blocked", {}),
        ("classic", {"kind": "classic", "fpp": 1e-9}),
        ("compact", {"kind": "compact", "fpp": 1e-4}),
        ("counting", {"kind": "counting"}),
        ("blocked-text", {"seed": 7, "key_type": "text", "ignore_case": True, "trim": True}),
        ("blocked-integer", {"seed": 7, "key_type": "integer"}),
    ],
)
def test_python_writes_the_bytes_that_rust_did(name, options):
    bloom = Filter(250, **options)
    bloom.update(GOLDEN_KEYS)
    assert bloom.to_bytes() == (GOLDEN / f"{name}.bloom").read_bytes()


@pytest.mark.parametrize("name", ["blocked", "blocked-text", "compact", "counting", "scalable"])
def test_python_reads_what_rust_wrote(name):
    assert Filter.load(GOLDEN / f"{name}.bloom").contains_many(GOLDEN_KEYS).all()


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


def test_a_window_is_saved_with_its_clock():
    bloom = Filter(100, kind="rotating", window=timedelta(days=1), buckets=25)
    bloom.add("ada")
    assert "ada" in Filter.from_bytes(bloom.to_bytes())


def saved_long_ago(path, follows_system):
    """A filter with a window whose clock stopped in 1970, and that holds "ada"."""
    bloom = Filter.from_keys(["ada", *range(99)], kind="rotating", window=timedelta(days=1))
    data = bytearray(bloom.to_bytes())
    (length,) = struct.unpack_from("<I", data, 12)
    struct.pack_into("<QQ", data, 56, 5, follows_system)
    struct.pack_into("<I", data, length - 4, zlib.crc32(data[: length - 4]))
    path.write_bytes(data)


@pytest.mark.parametrize("follows_system", [True, False])
def test_keys_expire_only_by_the_filters_own_clock(tmp_path, follows_system):
    saved_long_ago(tmp_path / "seen", follows_system)
    with Filter.edit(tmp_path / "seen") as bloom:
        bloom.add("grace")
    found = Filter.load(tmp_path / "seen").contains_many(["ada", "grace"])
    assert found.tolist() == [not follows_system, True]


def test_damage_is_a_value_error():
    data = holding(["ada"]).to_bytes()
    flipped = data[:200] + bytes([data[200] ^ 1]) + data[201:]
    for bad, message in (
        (b"ada\n" * 50, "not a bloom"),
        (data[:-1], "truncated"),
        (flipped, "damaged"),
    ):
        with pytest.raises(ValueError, match=message):
            Filter.from_bytes(bad)
    with pytest.raises(TypeError, match="bytes-like"):
        Filter.from_bytes("seen.bloom")


def test_file_errors_are_those_of_open(tmp_path):
    path = tmp_path / "missing" / "seen.bloom"
    for call in Filter.load, Filter(1).save:
        with pytest.raises(FileNotFoundError) as error:
            call(path)
        assert (error.value.errno, error.value.filename) == (errno.ENOENT, str(path))
        with pytest.raises(OSError, match=tmp_path.name):
            call(tmp_path)
        with pytest.raises(TypeError):
            call(3)


def test_a_file_that_is_no_filter_is_not_replaced(tmp_path):
    notes = tmp_path / "notes.txt"
    for text in "a", "my notes\n" * 100:
        notes.write_text(text)
        with pytest.raises(
            FileExistsError, match=r"notes\.txt: the file is not a bloomline filter"
        ):
            holding(["ada"]).save(notes)
        assert notes.read_text() == text
    for empty_or_damaged in b"", holding(["grace"]).to_bytes()[:300]:
        notes.write_bytes(empty_or_damaged)
        holding(["ada"]).save(notes)
        assert "ada" in Filter.load(notes)


@pytest.mark.parametrize("kind", KINDS)
def test_a_filter_of_no_keys_replaces_no_keys(tmp_path, kind):
    path, blank = tmp_path / "good.bloom", Filter.from_keys([None], kind=kind)
    blank.save(path)
    blank.save(path)
    Filter.from_keys(["ada"], kind=kind).save(path)
    for same in blank, Filter.from_bytes(blank.to_bytes()):
        with pytest.raises(FileExistsError, match="has no keys"):
            same.save(path)
    assert "ada" in Filter.load(path)


def test_a_filter_is_emptied_only_by_name(tmp_path):
    path, bloom = tmp_path / "good.bloom", Filter(1000)
    holding(["ada"]).save(path)
    bloom.update([])
    with pytest.raises(FileExistsError, match="has no keys"):
        bloom.save(path)
    bloom.clear()
    bloom.save(path)
    assert "ada" not in Filter.load(path)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_new_file_with_a_seed_is_private(tmp_path):
    Filter(10, seed=987654321).save(tmp_path / "secret")
    assert (tmp_path / "secret").stat().st_mode & 0o777 == 0o600
