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
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from bloomline._cluster import build_in_parts, build_in_runs, sql_settings
from bloomline._native import Filter

if TYPE_CHECKING:
    from bloomline._native import _Options

__all__ = ["build", "might_contain"]

# Each option, and the SQL types whose equal values are one key only under it.
_NEEDED_BY = {"ignore_case": r" collate UTF8_LCASE", "trim": r"\bchar\(| collate \w+_RTRIM"}
# The SQL types whose equal values no filter can match, and the way on.
_REFUSED = {
    r" collate (?!UTF8_)": "a filter cannot compare text as this collation does: "
    "pass collate(column, 'UTF8_LCASE') or collate(column, 'UTF8_BINARY')",
    r"(^|[:,])variant($|[,>])": "a variant is not a key, as equal ones differ in bytes: cast it",
}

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
    schema = _arrow_schema(keys)
    like = Filter.from_keys([], fpp, **_needed_options(keys.schema) | options)
    like._declare(schema.__arrow_c_schema__())
    # Spark's Arrow export needs names that differ.
    keys = keys.toDF(*map(str, range(len(keys.columns))))
    with sql_settings(df.sparkSession):
        if like.kind != "static":
            built = build_in_runs(keys, like, fpp, capacity, options.get("layout"))
        elif capacity is None:
            built = build_in_parts(keys, like, fpp)
        else:
            raise TypeError("a static filter is sized by its keys: leave out the capacity")
    built._declare(schema.__arrow_c_schema__())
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
    name = _ship(filter)

    def might_contain(*arrays: pa.Array) -> pa.Array:
        keys = pa.record_batch(list(arrays), names=[str(n) for n in range(len(arrays))])
        return pa.array(_open(SparkFiles.get(name)).contains_many(keys))

    udf = arrow_udf(might_contain, "boolean")  # type: ignore[call-overload, unused-ignore]
    return _unless_refused(udf(*columns), filter, columns)


def _needed_options(schema: StructType) -> Any:
    names = ",".join(_type_names(schema))
    for types, advice in _REFUSED.items():
        if re.search(types, names):
            raise TypeError(advice)
    return {option: bool(re.search(types, names)) for option, types in _NEEDED_BY.items()}


def _type_names(struct: StructType) -> Iterator[str]:
    for field in struct:
        # A CHAR column has the type string, and its own in the metadata.
        yield field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", "")
        if isinstance(field.dataType, StructType):
            yield from _type_names(field.dataType)
        else:
            yield field.dataType.simpleString()


def _unless_refused(answer: Column, filter: Filter, columns: Sequence[str | Column]) -> Column:
    """A column has no type until Spark plans its query. These cases then cost nothing per row."""
    refused = _REFUSED | {
        types: f"this collation calls text equal that the filter tells apart: build it with "
        f"{option}=True, or pass collate(column, 'UTF8_BINARY') to ask for the exact text"
        for option, types in _NEEDED_BY.items()
        if option not in filter._flags
    }
    names = sql.concat_ws(",", *map(sql.typeof, columns))
    for types, advice in refused.items():
        answer = sql.when(names.rlike(types), sql.raise_error(advice)).otherwise(answer)
    return answer


def _arrow_schema(df: DataFrame) -> pa.Schema:
    """Has the types that the executors will see. `df.limit(0).toArrow()` would start a job."""
    # Spark 4.1 takes no zone, and later releases need one.
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    zone: dict[str, Any] = {"timezone": "UTC"} if takes_zone else {}
    return to_arrow_schema(df.schema, **zone)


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


def _open(path: str) -> Filter:
    """A worker serves many tasks, and checks the file only for the first."""
    if path not in _opened:
        _opened[path] = Filter.load(path, mmap=True)
    return _opened[path]
