"""Turns what a batch call was given into parts that the compiled module reads."""

import sys
from collections.abc import Iterator
from typing import Any, Literal

from bloomline._keys import NANOSECONDS, check_is_text, is_frame, is_from

# All but an "iterable" are from a column or a table.
Part = tuple[
    Literal["iterable", "objects", "numbers", "arrow array", "arrow stream", "columns"], object
]

# An array that must be converted is taken this many rows at a time, to bound the copy.
ROWS = 1 << 16


def parts(keys: Any) -> Iterator[Part]:
    if isinstance(keys, str | bytes | bytearray | memoryview) or is_from("numpy", keys, "void"):
        raise TypeError(
            f"expected many keys, but got one {type(keys).__name__}: put it in a list, "
            "or use add or `in`"
        )
    if is_from("numpy", keys, "ndarray"):
        yield from _of_numpy(keys)
    elif is_from("array", keys, "array") and keys.typecode == "f":
        import numpy as np

        # As an object, a float32 would be widened, and so spelt in another way.
        yield from _of_numpy(np.asarray(keys))
    elif is_from("narwhals", keys, "Series", "DataFrame", "LazyFrame"):
        yield from parts(keys.to_native())
    elif is_from("pandas", keys, "DataFrame"):
        yield from _of_columns([column.array for _, column in keys.items()])
    elif is_from("pandas", keys, "MultiIndex"):
        yield from _of_columns([keys.get_level_values(at) for at in range(keys.nlevels)])
    elif is_from("pandas", keys, "Series", "Index"):
        yield from _of_pandas(keys.array)
    elif is_from("pandas.api.extensions", keys, "ExtensionArray"):
        yield from _of_pandas(keys)
    elif is_from("polars", keys, "DataFrame"):
        yield from _of_columns(keys.get_columns())
    elif is_from("polars", keys, "Series") and str(keys.dtype) in ("Object", "Int128", "UInt128"):
        # Arrow has no such types. For objects, polars would export their addresses.
        yield "objects", keys
    elif hasattr(keys, "__arrow_c_array__"):
        yield "arrow array", (keys.__arrow_c_array__(), _may_wrap_polars(keys))
    # The Arrow export of pandas on Spark has the index among the columns.
    elif hasattr(keys, "__arrow_c_stream__") and not is_from("pyspark.pandas", keys, "DataFrame"):
        yield "arrow stream", (keys.__arrow_c_stream__(), _may_wrap_polars(keys))
    elif is_frame(keys):
        # Iterating over it would give the names of its columns.
        raise TypeError(
            f"the rows of a {type(keys).__name__} from {type(keys).__module__} cannot be read as "
            "it is: make it a pandas, polars or Arrow table, as with collect(), compute() or "
            "to_pandas()"
        )
    elif hasattr(keys, "__iter__") or hasattr(keys, "__getitem__"):
        yield "iterable", keys
    else:
        raise TypeError(
            f"{type(keys).__name__} is not iterable: put one key in a list, or read a file or a "
            "reader into a table or into batches, and pass those"
        )


def _may_wrap_polars(keys: object) -> bool:
    own = "Array", "ChunkedArray", "RecordBatch", "RecordBatchReader", "Table"
    return "polars" in sys.modules and not is_from("pyarrow", keys, *own)


def _of_columns(columns: list[Any]) -> Iterator[Part]:
    """Each column is read in its own way, so a frame may mix objects, numpy and Arrow."""
    if len(columns) == 1:
        yield from parts(columns[0])
        return
    # With no rows there is still the number of columns to check.
    for start in range(0, max([1, *map(len, columns)]), ROWS):
        yield "columns", [column[start : start + ROWS] for column in columns]


def _of_pandas(array: Any) -> Iterator[Part]:
    """Does without pandas's own Arrow export, which needs pyarrow and refuses mixed keys."""
    import numpy as np

    if is_from("pandas.arrays", array, "ArrowExtensionArray"):
        yield from parts(array.__arrow_array__())
    elif is_from("pandas.arrays", array, "NumpyExtensionArray"):
        yield from _of_numpy(np.asarray(array))
    elif is_from("pandas.arrays", array, "IntegerArray", "FloatingArray", "BooleanArray"):
        values = array.to_numpy(dtype=array.dtype.numpy_dtype, na_value=0)
        yield from _of_numpy(np.ma.masked_array(values, array.isna()))
    elif is_from("pandas.arrays", array, "DatetimeArray"):
        yield from _of_numpy(array.asi8.view(f"M8[{array.unit}]"), is_zoned=array.tz is not None)
    elif is_from("pandas", array, "Categorical") and array.categories.dtype.kind in "fM":
        # As an object, a float32 would be widened, and so spelt in another way.
        yield from _of_pandas(array.categories.array.take(array.codes, allow_fill=True))
    elif is_from("pandas", array, "Categorical"):
        if len(array.categories) > len(array):
            array = array.remove_unused_categories()
        # pandas's own conversion takes integers by way of floats if there is a null.
        choices = np.append(array.categories.to_numpy(dtype=object), np.array([None]))
        for start in range(0, len(array), ROWS):
            yield "objects", choices[array.codes[start : start + ROWS]].tolist()
    else:
        yield "objects", array


def _of_numpy(array: Any, is_zoned: bool = False) -> Iterator[Part]:
    import numpy as np

    if array.ndim != 1:
        raise ValueError(
            f"expected an array of one dimension, but it has {array.ndim}: "
            "use ravel() for a key in each cell, or map(tuple, array) for a key in each row"
        )
    dtype = array.dtype
    if dtype.names is not None:
        yield from _of_columns([array[name] for name in dtype.names])
    elif dtype.kind in "iub" or dtype.char in "fd":
        yield from _of_numbers(array, dtype.kind, 0)
    elif dtype.kind == "M" and (unit := np.datetime_data(dtype))[0] in NANOSECONDS:
        tick = NANOSECONDS[unit[0]] * unit[1]
        yield from _of_numbers(array, "zoned" if is_zoned else "local", tick)
    else:
        if dtype.kind == "S":
            _check_no_byte_is_lost(array)
        for rows in _slices(array):
            # tolist would make integers of durations, and doubles of other floats.
            yield "objects", rows.tolist() if dtype.kind in "OSUTV" else rows


def _of_numbers(array: Any, kind: str, tick: int) -> Iterator[Part]:
    import numpy as np

    dtype = array.dtype
    has_nulls = dtype.kind == "M" or is_from("numpy.ma", array, "MaskedArray")
    in_place = dtype.isnative and array.flags.c_contiguous and not has_nulls
    for rows in [array] if in_place else _slices(array):
        values = np.ascontiguousarray(rows, dtype=dtype.newbyteorder("="))
        validity = None
        if has_nulls:
            nulls = np.ma.getmaskarray(rows)
            if dtype.kind == "M":
                nulls = nulls | np.isnat(values)
                # numpy lends no buffer of times.
                values = values.view("i8")
            if nulls.any():
                validity = np.packbits(~nulls, bitorder="little").tobytes()
        yield "numbers", (values, kind, tick, validity)


def _check_no_byte_is_lost(array: Any) -> None:
    import numpy as np

    if any((np.char.str_len(rows) < array.itemsize).any() for rows in _slices(array)):
        for rows in _slices(array):
            check_is_text(b" ".join(filter(None, rows.tolist())))


def _slices(array: Any) -> Iterator[Any]:
    return (array[start : start + ROWS] for start in range(0, len(array), ROWS))
