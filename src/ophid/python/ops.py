"""The operations that exist only between translation and lowering.

Every Python value is a `ref`, with no reference counts yet. Fast paths mix these operations with those of the
core, which work on raw numbers and pointers:

    %x = check %a, %state   ; FLOAT          %y = check %b, %state   ; FLOAT
    %z = box (fadd (unbox %x), (unbox %y))   ; FLOAT

The passes then remove the boxes that nothing can see, and count the references that are left.
"""

from typing import Final

from ophid.ir.effects import ANY_EFFECTS, MEMORY
from ophid.ir.graph import Value
from ophid.ir.ops import CONSTANT, KEEP, MAY_TRAP, PURE, Op

# The object in `aux`, which the compiled code keeps alive. An empty slot is the `const` zero.
OBJECT: Final = Op("object", "-> ref", CONSTANT)

# The same object, now known to be of the kinds in `imm`; otherwise it exits. `aux` is the `Guess`.
CHECK: Final = Op("check", "ref state -> ref", KEEP | MAY_TRAP, effects=MEMORY.read)
# Whether it is of the kinds in `imm`. Where a branch on that has proved it, `refine` gives the same object.
HAS_KINDS: Final = Op("has_kinds", "ref -> i1", PURE)
REFINE: Final = Op("refine", "ref -> ref", MAY_TRAP)

# `imm` is the kinds, which must have one raw form: `i1` for BOOL, `i64` for INT64 and for UINT64, `f64` for
# FLOAT, and its own width for a NumPy scalar. The operand of `unbox` is known to be of those kinds.
BOX: Final = Op("box", "T -> ref", PURE)
UNBOX: Final = Op("unbox", "ref -> T", PURE)

# Exact arithmetic on operands known to be `int`, whose raw form is chosen later. `aux` is an `IntOperation`.
INT_ARITHMETIC: Final = Op("int_arithmetic", "ref ref state -> ref", KEEP | MAY_TRAP, effects=MEMORY.read)
INT_COMPARE: Final = Op("int_compare", "ref ref -> i1", PURE)  # `aux` is the core's signed compare.

# An immutable object with these fields, allocated only if something needs it. `aux` is its `Blueprint`.
NEW: Final = Op("new", "... -> ref")
# A mutable object with no field set, allocated only if it escapes. `aux` is its `Mold`.
ALLOCATE: Final = Op("allocate", "... -> ref")
# For both, the pointer is the owner's address and `aux` is the `Member`. This is a `borrow`,
GET_FIELD: Final = Op("get_field", "ptr -> ref", MAY_TRAP, effects=MEMORY.read)
# and this gives what it displaced, to be released. `imm` is the kinds of that, UNBOUND included.
# Given the state before it, it may reuse the box of the number that it displaces.
SET_FIELD: Final = Op("set_field", "ptr ref ... -> ref", KEEP, effects=MEMORY.write)

# The address of an object, for loads and stores. The object stays alive for as long as this is in use.
ADDRESS_OF: Final = Op("address_of", "ref -> ptr", PURE)
# A load of an object that its container owns. `imm` is the kinds that it may have.
BORROW: Final = Op("borrow", "ptr -> ref", MAY_TRAP, effects=MEMORY.read)
# Takes over the reference that a pointer carries: a C function's result, or what a store has displaced.
ADOPT: Final = Op("adopt", "ptr -> ref", KEEP)
# A pointer that carries a reference of its own, for a container or a function that steals it.
SHARE: Final = Op("share", "ref -> ptr", KEEP)
# Here CPython would drop the last reference that these frames hold. The object lives until then.
# Given the state after it, and a `Guess`, it is *quiet*: it exits rather than let a finaliser run.
RELEASE: Final = Op("release", "ref ... -> void", KEEP, effects=ANY_EFFECTS)

# A call of a C function that may run any Python code, with the frames of the state linked for it to see.
# The other operands are raw, or objects, which it borrows.
OPEN_CALL: Final = Op("open_call", "state ptr ... -> ...", KEEP | MAY_TRAP, effects=ANY_EFFECTS)
# Just before a jump into a block with phis: the state at the top of that block, for guesses made on this
# edge.
EDGE_STATE: Final = Op("edge_state", "state -> void", KEEP)


def identity_of(value: Value) -> Value:
    """A check gives the same object a new name. This is its first one."""
    while value.op is CHECK or value.op is REFINE:
        value = value.args[0]
    return value
