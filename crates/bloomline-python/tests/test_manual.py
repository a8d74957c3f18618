"""The examples in the manual, and what ships beside the module."""

import doctest
import re
from importlib.resources import files

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import KINDS, ROOT

import bloomline


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "crates/bloomline-python/README.md"]
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(pa.table({"url": ["a", "b", None, "a"], "row": range(4)}), "visits.parquet")
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    names = {}
    exec("\n".join(blocks), names)
    if page == "docs/python.md":
        assert pq.read_table("first_visits.parquet")["row"].to_pylist() == [0, 1]
        assert names["known"]["row"].to_list() == [0, 1, 3]


def test_the_docstring_runs():
    results = doctest.testmod(bloomline)
    assert results.attempted and not results.failed


def test_the_stubs_and_the_docstring_name_every_kind():
    stubs = (files(bloomline) / "_native.pyi").read_text()
    assert all(f'"{kind}"' in text for kind in KINDS for text in (stubs, bloomline.Filter.__doc__))


def test_stubs_and_docstrings_ship():
    assert all((files(bloomline) / name).is_file() for name in ("py.typed", "_native.pyi"))
    public = [name for name in dir(bloomline.Filter) if not name.startswith("_")]
    assert bloomline.Filter.__doc__
    assert [name for name in public if not getattr(bloomline.Filter, name).__doc__] == []
