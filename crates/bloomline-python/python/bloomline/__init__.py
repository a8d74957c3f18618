"""Bloom filters with batches over numpy and Arrow, and files that Rust reads too.

>>> from bloomline import Filter
>>> seen = Filter(1_000_000, 0.01)
>>> seen.update(["ada", "grace"])
>>> "ada" in seen
True
"""

from dataclasses import dataclass

from bloomline._native import Filter, FilterFullError, __version__

__all__ = ["Filter", "FilterFullError", "Health", "__version__"]


@dataclass(frozen=True, kw_only=True)
class Health:
    """What `Filter.health` reads from a filter's bits. Later releases may add fields."""

    estimated_keys: int
    """About how many distinct keys it holds."""
    fpp: float
    """The false-positive probability that it has now."""
    fill_ratio: float
    """The share of bits that are set, or of counters that are not zero."""
    over_capacity: bool
    """Whether it holds more keys than its capacity, by more than the estimate's error."""
    saturated: bool
    """Whether 99% of it is set. `estimated_keys` may then be far too low."""
    uneven: bool
    """Whether its keys crowd into some blocks far more than chance allows."""
