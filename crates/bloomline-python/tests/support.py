"""What several test files use."""

import os
import struct
import subprocess
import sys
import textwrap
from pathlib import Path

from bloomline import Filter
from bloomline._native import _KINDS

ROOT = Path(__file__).parents[3]
GOLDEN = ROOT / "crates/bloomline/tests/data/golden"
COMMAND = os.environ.get("BLOOMLINE", ROOT / "target/debug/bloomline")
KINDS = list(_KINDS)
WRITABLE_KINDS = [kind for kind in KINDS if kind != "static"]


def exact(**options):
    """A filter that gives no false positive in a test of this size."""
    return Filter(10_000, 1e-12, kind="classic", **options)


def holding(keys, **options):
    """The same, filled one key at a time."""
    bloom = exact(**options)
    for key in keys:
        if key is not None:
            bloom.add(key)
    return bloom


def stored(bloom):
    """What its file holds, but for checksums and the record of its columns."""
    data = bloom.to_bytes()
    header, settings = struct.unpack_from("<I8xQ", data, 12)
    return data[:24], settings & 0xFF_FFFF_0FFF, data[32 : header - 4], data[header:-4]


def assert_reads_as(column, keys, **options):
    """Every batch call takes `column` just as `add` takes `keys`, where None is a null."""
    expected = stored(holding(keys, **options))

    updated = exact(**options)
    updated.update(column)
    assert stored(updated) == expected

    half = set(keys[::2]) - {None}
    found = holding(half, **options).contains_many(column)
    assert found.dtype == bool and found.shape == (len(keys),)
    assert found.tolist() == [key in half for key in keys]

    first_rows = {key: row for row, key in reversed(list(enumerate(keys))) if key is not None}
    deduplicated = exact(**options)
    new = deduplicated.add_many_if_new(column)
    assert new.tolist() == [first_rows.get(key) == row for row, key in enumerate(keys)]
    assert stored(deduplicated) == expected

    assert stored(Filter.from_keys(column, **options)) == stored(Filter.from_keys(keys, **options))


def run_python(code, cwd=None):
    """What `code` prints in a new interpreter."""
    arguments = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=120, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def run_command(*arguments, lines=()):
    text = "".join(f"{line}\n" for line in lines)
    done = subprocess.run([COMMAND, *arguments], input=text, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()
