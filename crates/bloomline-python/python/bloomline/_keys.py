"""What the compiled module asks about an object that is not a common key."""

import re
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface
from typing import Any, Literal

# "plain" is a key or a null of a built-in type. A time is given in nanoseconds since 1970.
Described = tuple[Literal["plain", "float32", "decimal", "address", "local", "zoned"], object]

DAY = 86_400 * 10**9
NANOSECONDS = {
    **{"W": 7 * DAY, "D": DAY, "h": DAY // 24, "m": 60 * 10**9},
    **{"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1},
}
PER_NANOSECOND = {"ps": 10**3, "fs": 10**6, "as": 10**9}

_EPOCH = datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# Control characters, and what bytes that are not UTF-8 are escaped as.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\udc80-\udcff]")


def is_from(module: str, value: object, *classes: str) -> bool:
    """Whether `value` is of one of a module's classes. The module is never imported for this."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in classes)


def is_frame(value: object) -> bool:
    """Whether it is a data frame of any library. Reading these properties could start a query."""
    return hasattr(type(value), "columns") and hasattr(type(value), "dtypes")


def describe(value: Any) -> Described:
    if isinstance(value, date):
        return _describe_time(value)
    if isinstance(value, Decimal):
        return ("plain", None) if value.is_nan() else ("decimal", Decimal.__str__(value))
    if is_from("numpy", value, "generic"):
        return _describe_numpy(value)
    if isinstance(value, bytes | bytearray) or (
        isinstance(value, memoryview) and value.format == "B"
    ):
        return "plain", bytes(memoryview(value))
    # An interface passes for an address, but has a network too.
    if isinstance(value, IPv4Address | IPv6Address) and not isinstance(
        value, IPv4Interface | IPv6Interface
    ):
        return "address", value
    if _is_marker(value, "pandas", "NA") or _is_marker(value, "numpy.ma", "masked"):
        return "plain", None
    raise _refusal(value)


def check_is_text(cut: bytes) -> None:
    """numpy cuts the trailing zero bytes from an `S` value. Text has none, but a digest may."""
    if not _NOT_TEXT.search(cut.decode(errors="surrogateescape")):
        return
    raise ValueError(
        "numpy drops trailing zero bytes from an 'S' array, and this one does not hold UTF-8 text: "
        "for digests, keep every byte with array.view(f'V{array.itemsize}'); "
        "for text in another encoding, pass array.tolist()"
    )


def _is_marker(value: object, module: str, name: str) -> bool:
    return value is getattr(sys.modules.get(module), name, None)


def _describe_time(value: Any) -> Described:
    if not isinstance(value, datetime):
        return "local", (value.toordinal() - _EPOCH.toordinal()) * DAY
    if type(value) is not datetime:
        if _is_marker(value, "pandas", "NaT"):
            return "plain", None
        if is_from("pandas", value, "Timestamp"):
            # It has nanoseconds, and years that a datetime cannot hold.
            count = _nanoseconds(value.to_datetime64())  # type: ignore[attr-defined]
            return "local" if value.tzinfo is None else "zoned", count
    if value.utcoffset() is None:
        return "local", datetime.__sub__(value, _EPOCH) // _MICROSECOND * 1000
    return "zoned", datetime.__sub__(value, _ZONED_EPOCH) // _MICROSECOND * 1000


def _describe_numpy(value: Any) -> Described:
    dtype = value.dtype
    if dtype.kind in "iub" or (dtype.kind == "V" and dtype.names is None):
        return "plain", value.item()
    if dtype.kind == "S":
        check_is_text(value)
        return "plain", value.item()
    if dtype.kind in "fmM" and value != value:
        return "plain", None
    if dtype.kind == "f" and dtype.itemsize == 4:
        return "float32", value.item()
    if dtype.kind == "M":
        return "local", _nanoseconds(value)
    raise _refusal(value)


def _nanoseconds(time: Any) -> int:
    import numpy as np

    unit, step = np.datetime_data(time.dtype)
    if unit in ("Y", "M"):
        return _nanoseconds(time.astype("M8[D]"))
    count = int(time.astype("i8")) * step
    if unit in NANOSECONDS:
        return count * NANOSECONDS[unit]
    nanoseconds, rest = divmod(count, PER_NANOSECOND[unit])
    if rest:
        raise ValueError(f"{time} is finer than a key can be: round it to whole nanoseconds")
    return nanoseconds


def _refusal(value: object) -> TypeError:
    if is_frame(value) or any(hasattr(value, f"__arrow_c_{it}__") for it in ("array", "stream")):
        advice = "pass each batch or column by itself to update or contains_many, in a loop"
    elif is_from("numpy", value, "void"):
        advice = "pass tuple(record), or the whole array to update or contains_many"
    elif isinstance(value, set | frozenset):
        advice = "pass many keys to update or contains_many, or make one with tuple(sorted(parts))"
    elif isinstance(value, list) or is_from("numpy", value, "ndarray"):
        advice = "pass many keys to update or contains_many, or make one with tuple(parts)"
    else:
        advice = (
            "convert it to a str, bytes, number, date, datetime, UUID, IP address or a tuple of "
            "those, in the same way wherever the filter is used"
        )
    return TypeError(f"{type(value).__name__} is not a key type: {advice}")
