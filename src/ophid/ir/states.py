"""Guards and frame states: how compiled code leaves when a guess fails.

    %outer = state %a, %b            ; `imm` is a tag that only the front end understands
    %inner = state %outer, %i, 7     ; a nested state: an inlined caller, or an object never allocated
    %p2 = guard %ok, %inner, %p      ; `symbol` is the handler, and `imm` numbers the exit

If `%ok` holds, the guard yields its third operand, if it has one. Whatever relies on the check uses that
result, so it cannot rise above the guard. Otherwise the entries go to a buffer of eight-byte cells, in the
order of `state_entries`, and the function returns whatever `handler(i64 exit, ptr buffer)` returns. A cell's
bytes past the size of its entry's type are junk.
"""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import GUARD
from ophid.ir.types import STATE

MAX_CHAIN: Final = 64  # Guards that `unguarded` looks through, which keeps its callers linear.


def unguarded(value: Value) -> Value:
    """A guard's result is its operand under another name."""
    for _ in range(MAX_CHAIN):
        if value.op is not GUARD:
            break
        value = value.args[2]
    return value


def state_entries(state: Value) -> list[Value]:
    """The scalars under a state, depth first. A state that is nested twice counts once."""
    entries = []
    seen: set[int] = set()
    pending = [state]
    while pending:
        value = pending.pop()
        if value.type is not STATE:
            entries.append(value)
        elif value.id not in seen:
            seen.add(value.id)
            pending.extend(reversed(value.args))
    return entries
