"""What an address points into."""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import PTRADD

MAX_STEPS: Final = 16


def base_of(address: Value) -> Value:
    """A pointer into the same object: the slot or symbol itself, if a few steps lead to it."""
    for _ in range(MAX_STEPS):
        if address.op is not PTRADD:
            break
        address = address.args[0]
    return address
