"""Turns what a batch call was given into parts that the compiled module reads."""

from collections.abc import Iterator
from typing import Any, Literal

from bloomline._keys import is_from

Part = tuple[Literal["objects", "integers", "arrow array", "arrow stream"], object]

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
    elif is_from("pandas", keys, "DataFrame"):
        raise TypeError("a DataFrame is not keys: pass one column, or zip several into tuples")
    elif is_from("pandas", keys, "MultiIndex"):
        yield "objects", keys
    elif is_from("pandas", keys, "Series", "Index"):
        yield from _of_pandas(keys.array)
    elif is_from("pandas.api.extensions", keys, "ExtensionArray"):
        yield from _of_pandas(keys)
    elif is_from("polars", keys, "Series") and str(keys.dtype) in ("Object", "Int128", "UInt128"):
        # Arrow has no such types. For objects, polars would export their addresses.
        yield "objects", keys
    elif hasattr(keys, "__arrow_c_array__"):
        yield "arrow array", keys.__arrow_c_array__()
    elif hasattr(keys, "__arrow_c_stream__"):
        yield "arrow stream", keys.__arrow_c_stream__()
    else:
        yield "objects", keys


def _of_pandas(array: Any) -> Iterator[Part]:
    """Does without pandas's own Arrow export, which needs pyarrow and refuses mixed keys."""
    import numpy as np

    if is_from("pandas.arrays", array, "ArrowExtensionArray"):
        yield from parts(array.__arrow_array__())
    elif is_from("pandas.arrays", array, "NumpyExtensionArray"):
        yield from _of_numpy(np.asarray(array))
    elif is_from("pandas.arrays", array, "IntegerArray"):
        values = array.to_numpy(dtype=array.dtype.numpy_dtype, na_value=0)
        yield from _of_numpy(np.ma.masked_array(values, array.isna()))
    elif is_from("pandas", array, "Categorical"):
        # pandas's own conversion takes integers by way of floats if there is a null.
        choices = np.append(array.categories.to_numpy(dtype=object), np.array([None]))
        for start in range(0, len(array), ROWS):
            yield "objects", choices[array.codes[start : start + ROWS]].tolist()
    else:
        yield "objects", array


def _of_numpy(array: Any) -> Iterator[Part]:
    import numpy as np

    if array.ndim != 1:
        raise ValueError(
            f"expected an array of one dimension, but it has {array.ndim}: "
            "use ravel() for a key in each cell, or map(tuple, array) for a key in each row"
        )
    dtype = array.dtype
    is_masked = is_from("numpy.ma", array, "MaskedArray")
    in_place = dtype.kind in "iu" and dtype.isnative and array.flags.c_contiguous and not is_masked
    step = max(len(array), 1) if in_place else ROWS
    for start in range(0, len(array), step):
        rows = array[start : start + step]
        if dtype.kind in "iu":
            values = np.ascontiguousarray(rows, dtype=dtype.newbyteorder("="))
            validity = None
            if is_masked:
                validity = np.packbits(~np.ma.getmaskarray(rows), bitorder="little").tobytes()
            yield "integers", (values, dtype.kind == "i", validity)
        elif dtype.kind in "OSUTV" and dtype.names is None:
            yield "objects", rows.tolist()
        else:
            # tolist would make integers of some times. These are refused unless they are null.
            yield "objects", rows
