"""What the compiled module asks about an object that is not a common key."""

import math
import sys
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface


def is_from(module: str, value: object, *classes: str) -> bool:
    """Whether `value` is of one of a module's classes. The module is never imported for this."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in classes)


def is_numpy_integer(value: object) -> bool:
    # numpy counts a duration as an integer.
    return is_from("numpy", value, "integer") and not is_from("numpy", value, "timedelta64")


def is_address(value: object) -> bool:
    # An interface passes for an address, but has a network too.
    return isinstance(value, IPv4Address | IPv6Address) and not isinstance(
        value, IPv4Interface | IPv6Interface
    )


def is_null(value: object) -> bool:
    if value is None:
        return True
    if isinstance(value, float):
        return math.isnan(value)
    if is_from("numpy", value, "floating", "datetime64", "timedelta64"):
        return bool(value != value)
    markers = [("pandas", "NA"), ("pandas", "NaT"), ("numpy.ma", "masked")]
    return any(value is getattr(sys.modules.get(module), name, None) for module, name in markers)


def refusal(value: object) -> TypeError:
    if is_null(value):
        return TypeError(
            "a null is not a key, nor part of one: skip it, or put a key such as '' in its place"
        )
    if isinstance(value, float) or is_from("numpy", value, "floating"):
        advice = (
            "pass an int or a str. If pandas made floats of an integer column with nulls, "
            "large values have lost digits, so read it again with dtype='Int64'"
        )
    elif isinstance(value, bool) or is_from("numpy", value, "bool_"):
        advice = "True is 1 in Python but not in Rust, so pass int(key) or str(key)"
    elif isinstance(value, bytearray | memoryview) or is_from("numpy", value, "void"):
        advice = "pass bytes(key)"
    elif isinstance(value, list | set | frozenset) or is_from("numpy", value, "ndarray"):
        advice = "pass many keys to update or contains_many, or make one key with tuple(parts)"
    else:
        advice = "convert it to a str, bytes, int, UUID, IP address or a tuple of those"
    return TypeError(f"{type(value).__name__} is not a key type: {advice}")
