"""Seeded random Python programs that change under the JIT's feet, and all that a caller can see of them."""

from support.random_python.judge import compare
from support.random_python.source import Source

__all__ = ["Source", "compare"]
