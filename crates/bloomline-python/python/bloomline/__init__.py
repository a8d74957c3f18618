"""Bloom filters with batches over numpy and Arrow, and files that Rust reads too.

>>> from bloomline import Filter
>>> seen = Filter(1_000_000, 0.01)
>>> seen.update(["ada", "grace"])
>>> "ada" in seen
True
"""

from bloomline._health import Health
from bloomline._native import Filter, FilterFullError, __version__

__all__ = ["Filter", "FilterFullError", "Health", "__version__"]
