"""Builds filters from Spark tables, and asks them in Spark queries.

    banned = build(accounts.where("banned"), "id")
    suspects = events.where(might_contain(banned, "account_id"))

It needs the extra `bloomline[spark]`, on the driver and on every executor.
"""

import hashlib
import inspect
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
from pyspark import SparkFiles
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]
from pyspark.sql.pandas.types import is_variant, to_arrow_schema
from pyspark.sql.types import StructType

from bloomline._cluster import build_in_parts, build_in_runs, sql_settings
from bloomline._native import Filter

if TYPE_CHECKING:
    from bloomline._native import _Options

__all__ = ["build", "might_contain"]

# Text and bytes can spell a key of any type.
_SPELLINGS = [
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_null,
]
_NUMBERS = [pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal]
_TIMES = [pa.types.is_date, pa.types.is_timestamp, pa.types.is_struct, pa.types.is_null]
_MOST_COLUMNS = 12

# Each option, and the SQL types whose equal values are one key only under it.
_NEEDED_BY = {"ignore_case": r" collate UTF8_LCASE", "trim": r"\bchar\(| collate \w+_RTRIM"}
_OTHER_COLLATION = r" collate (?!UTF8_)"
_COLLATION_ADVICE = (
    "a filter cannot compare text as this collation does: "
    "pass collate(column, 'UTF8_LCASE') or collate(column, 'UTF8_BINARY')"
)

_shipping = threading.Lock()
_opened: dict[str, Filter] = {}


def build(
    df: DataFrame,
    columns: str | Column | Sequence[str | Column],
    fpp: float = 0.01,
    capacity: int | None = None,
    **options: "Unpack[_Options]",
) -> Filter:
    """Return a filter of the keys in one column of `df`, or of the rows of 2 to 12 columns.

    Without a `capacity`, it is sized for the distinct keys. The options are those of `Filter`, and
    the kind is "blocked", "word" or "static". The executors build the filter in pieces, so the
    driver needs memory only for the result. A CHAR or RTRIM column turns `trim` on, and a
    UTF8_LCASE column `ignore_case`.
    """
    columns = [columns] if isinstance(columns, str | Column) else list(columns)
    if not columns:
        raise TypeError("build needs at least one column")
    keys = df.select(*columns)
    # This refuses a bad column or option before any job starts.
    options = _needed_options(keys.schema) | options
    no_keys = _empty_batch(keys)
    like = Filter.from_keys(no_keys, fpp, **options)
    _check_types(like, no_keys.schema.types)
    # Spark's Arrow export needs names that differ.
    keys = keys.toDF(*map(str, range(len(keys.columns))))
    with sql_settings(df.sparkSession):
        if like.kind != "static":
            built = build_in_runs(keys, like, fpp, capacity)
        elif capacity is None:
            built = build_in_parts(keys, like, fpp)
        else:
            raise TypeError("a static filter is sized by its keys: leave out the capacity")
    built._expect(no_keys)
    return built


def might_contain(filter: Filter, *columns: str | Column) -> Column:
    """Return a boolean column that says whether `filter` may hold each row's key.

    Name the columns in the order that the filter was built from. A null in a single column gets
    False. The executors get the filter as it is now, and keep it until the application ends.
    """
    if not isinstance(filter, Filter):
        raise TypeError(f"might_contain takes a Filter first, not a {type(filter).__name__}")
    if not columns:
        raise TypeError("might_contain needs at least one column")
    name, can_be_mapped = _ship(filter), filter.kind != "rotating"

    def might_contain(*arrays: pa.Array) -> pa.Array:
        shipped = _open(SparkFiles.get(name), can_be_mapped)
        keys = pa.record_batch(list(arrays), names=[str(n) for n in range(len(arrays))])
        _check_types(shipped, keys.schema.types)
        return pa.array(shipped.contains_many(keys))

    udf = arrow_udf(might_contain, "boolean")  # type: ignore[call-overload, unused-ignore]
    return _refuse_collations(filter, columns).otherwise(udf(*columns))


def _needed_options(schema: StructType) -> Any:
    names = list(_type_names(schema))
    if any(re.search(_OTHER_COLLATION, name) for name in names):
        raise TypeError(_COLLATION_ADVICE)
    return {
        option: any(re.search(types, name) for name in names)
        for option, types in _NEEDED_BY.items()
    }


def _type_names(struct: StructType) -> Iterator[str]:
    for field in struct:
        # A CHAR column has the type string, and its own in the metadata.
        yield field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", "")
        if isinstance(field.dataType, StructType):
            yield from _type_names(field.dataType)
        else:
            yield field.dataType.simpleString()


def _refuse_collations(filter: Filter, columns: Sequence[str | Column]) -> Column:
    """A column has no type until Spark plans its query. These cases then cost nothing per row."""
    types = sql.concat_ws(",", *map(sql.typeof, columns))
    cases = sql.when(types.rlike(_OTHER_COLLATION), sql.raise_error(_COLLATION_ADVICE))
    for option in sorted(_NEEDED_BY.keys() - filter._flags):
        advice = (
            f"this collation calls text equal that the filter tells apart: build it with {option}"
            "=True, or pass collate(column, 'UTF8_BINARY') to ask for the exact text"
        )
        cases = cases.when(types.rlike(_NEEDED_BY[option]), sql.raise_error(advice))
    return cases


def _empty_batch(df: DataFrame) -> pa.RecordBatch:
    """Has the types that the executors will see. `df.limit(0).toArrow()` would start a job."""
    # Spark 4.1 takes no zone, and later releases need one.
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    zone: dict[str, Any] = {"timezone": "UTC"} if takes_zone else {}
    return pa.RecordBatch.from_pylist([], to_arrow_schema(df.schema, **zone))


def _check_types(filter: Filter, types: list[pa.DataType]) -> None:
    """Refuses columns that `Filter` would take, but whose keys would go unfound."""
    if any(pa.types.is_struct(each) and is_variant(each) for each in types):
        raise TypeError("a variant is not a key, as equal ones can differ in bytes: cast it")
    if len(types) == 1 and pa.types.is_struct(types[0]):
        return _check_types(filter, [field.type for field in types[0]])
    if filter.key_type == "text":
        return
    _check_timestamps(filter._timestamp_parts(), types)
    # A declared type only says how to read the parts of a row that are of that type.
    if filter.key_type is None or len(types) > 1:
        return
    matching = _SPELLINGS + _NUMBERS if filter.key_type == "integer" else _SPELLINGS
    if not any(matches(types[0]) for matches in matching):
        raise TypeError(
            f"a column of {types[0]} never matches a filter with key_type={filter.key_type!r}: "
            "use another column, or convert it"
        )


def _check_timestamps(parts: list[int], types: list[pa.DataType]) -> None:
    """`parts` are the places in a row where the filter holds dates or timestamps."""
    holds_single_ones = len(parts) == _MOST_COLUMNS
    for part in [0] if holds_single_ones and len(types) == 1 else parts:
        if part >= len(types) or not any(matches(types[part]) for matches in _TIMES):
            raise TypeError(
                f"a key of {', '.join(map(str, types))} never matches this filter, which holds "
                "dates or timestamps: name the columns as at its build, and convert any text"
            )


def _ship(filter: Filter) -> str:
    """Adds its file to the application, named by its contents so that it travels only once."""
    context = SparkSession.active().sparkContext
    # Spark deletes this folder when it stops, and makes no second copy of a file that is in it.
    folder = Path(SparkFiles.getRootDirectory())
    with _shipping, tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "filter")
        filter.save(draft)
        with draft.open("rb") as file:
            path = folder / f"{hashlib.file_digest(file, 'sha256').hexdigest()}.bloom"
        if not path.exists():
            draft.rename(path)
            try:
                context.addFile(str(path))
            except BaseException:
                path.unlink()
                raise
    return path.name


def _open(path: str, mmap: bool) -> Filter:
    """A worker serves many tasks, and checks the file only for the first."""
    if path not in _opened:
        _opened[path] = Filter.load(path, mmap=mmap)
    return _opened[path]
