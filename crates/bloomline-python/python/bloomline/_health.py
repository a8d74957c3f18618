"""What a filter says about its own state."""

from dataclasses import dataclass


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
