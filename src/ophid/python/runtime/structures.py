"""The records that native routines share with compiled code and with Python. Every field is one word."""

from array import array
from typing import Final, final

from ophid.ir.effects import MEMORY, Heap
from ophid.ir.types import I64, PTR, Type
from ophid.python.cpython import heaps
from ophid.python.cpython.fields import Field

WORD: Final = 8


@final
class Structure:
    def __init__(self, grows_down: bool = False) -> None:
        self.size = 0
        self._grows_down = grows_down

    def field(self, type_: Type, heap: Heap = MEMORY) -> Field:
        self.size += WORD
        return Field(-self.size if self._grows_down else self.size - WORD, type_, heap)

    def new(self, count: int = 1) -> "array[int]":
        return array("q", bytes(self.size * count))


def index_of(field: Field) -> int:
    return field.offset // WORD


def address_of(words: "array[int]") -> int:
    return words.buffer_info()[0]


# One call of the driver. It lives on the driver's stack, and compiled functions pass it down.
ACTIVATION: Final = Structure()
THREAD: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)
BREAKER: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)
STACK_LIMIT: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)
CURRENT_FRAME: Final = ACTIVATION.field(PTR, heaps.IMMUTABLE)  # The address of the thread's own field.
DISTURBED: Final = ACTIVATION.field(I64, heaps.FRAME)  # An open call kept a frame, or began to trace.
ARGUMENTS_END: Final = ACTIVATION.field(PTR)  # Just past those that it was called with, or null.
KEPT_FRAMES: Final = ACTIVATION.field(PTR)  # A list, through NEXT.
# What is to run next: a unit's root, or else a place in CPython's own code. The two objects are owned.
NEXT_ROOT: Final = ACTIVATION.field(PTR)
NEXT_PLACE: Final = ACTIVATION.field(PTR)
NEXT_OWNER: Final = ACTIVATION.field(PTR)
NEXT_FUNCTION: Final = ACTIVATION.field(PTR)
NEXT_SLOTS: Final = ACTIVATION.field(PTR)  # Null, unless a shadow has just left them at a loop's header.
NEXT_SLOT_COUNT: Final = ACTIVATION.field(I64)

# A place in a shadow at which a frame can stand.
PLACE: Final = Structure()
CODE: Final = PLACE.field(PTR)
RUNNING: Final = PLACE.field(PTR)  # The frame's instruction pointer while it calls or throws,
RESUMING: Final = PLACE.field(PTR)  # and in order to go on.
LOCAL_COUNT: Final = PLACE.field(I64)
SLOT_CAPACITY: Final = PLACE.field(I64)
HAS_NAMESPACE: Final = PLACE.field(I64)  # As a module's own code has: its globals.
THROWS: Final = PLACE.field(I64)
WEIGHT: Final = PLACE.field(I64)  # Against the recursion limit: one, or nothing for a builtin's stand-in.
SETTLER: Final = PLACE.field(PTR)  # In a handler: `catching.settle`.

# What comes just before each `_PyInterpreterFrame` that the runtime makes. Its fields count from the frame.
HEADER: Final = Structure(grows_down=True)
SIGNATURE: Final = HEADER.field(PTR)  # On the heap, the frame's own address, which tells it from any other.
NEXT: Final = HEADER.field(PTR)  # In a chain, the frame that this one called.
RESUME_AT: Final = HEADER.field(PTR)  # The place's RESUMING, or null to throw. A frame may outlive its unit.
SETTLED_BY: Final = HEADER.field(PTR)  # The place's SETTLER.
FRAME_WEIGHT: Final = HEADER.field(I64)  # The place's WEIGHT.
ACTIVATED_BY: Final = HEADER.field(PTR)
NUMBER: Final = HEADER.field(I64)  # Of a linked frame: one for its activation's outermost, and so on.
CHARGE: Final = HEADER.field(I64)  # What linking it took from the thread's depth.
LINKED_LOCALS: Final = HEADER.field(I64)

# A unit.
UNIT: Final = Structure()
ENTRY: Final = UNIT.field(PTR)  # Its root, or null once an exit has got hot.
EXITS: Final = UNIT.field(PTR)
IS_FOR_ONE_RUN: Final = UNIT.field(I64)
IS_LEAF: Final = UNIT.field(I64)  # Whether its root does without the activation: no loops, and no calls out.

EXIT: Final = Structure()
TAKEN: Final = EXIT.field(I64)
TAKEN_LIMIT: Final = EXIT.field(I64)
RECIPE: Final = EXIT.field(PTR)

# A way into compiled code: a function's top, or a loop's header.
GATE: Final = Structure()
GATE_OWNER: Final = GATE.field(PTR)  # The object that keeps the code alive, or null.
GATE_UNIT: Final = GATE.field(PTR)
GATE_PLACE: Final = GATE.field(PTR)  # If the function has been given up: where CPython takes the loop over.
ENTERED: Final = GATE.field(I64)
WAIT: Final = GATE.field(I64)  # Passes left until Python is asked what to do. A loop's count for the top too.

# The state of one function, shared by its closures.
TIER: Final = Structure()
# The code that all this is for. Null until there is a shadow, and once given up.
ORIGINAL: Final = TIER.field(PTR)
GLOBALS: Final = TIER.field(PTR)
START: Final = TIER.field(PTR)  # A place.
GATES: Final = TIER.field(PTR)  # That of the top, and then one for each site.
PLAIN_COUNT: Final = TIER.field(I64)  # So many positional arguments need no binding; -1 if all do.
POSITIONAL_ONLY_COUNT: Final = TIER.field(I64)
POSITIONAL_COUNT: Final = TIER.field(I64)
NAMED_COUNT: Final = TIER.field(I64)  # With the keyword-only parameters.
PARAMETER_COUNT: Final = TIER.field(I64)
EXTRA_ARGUMENTS: Final = TIER.field(I64)  # The index of `*args`, or -1.
EXTRA_KEYWORDS: Final = TIER.field(I64)
NAMES: Final = TIER.field(PTR)  # A tuple.
KEYWORD_INDICES: Final = TIER.field(PTR)  # A dict.


def element_index(structure: Structure, number: int, field: Field) -> int:
    """For an array of records."""
    return (number * structure.size + field.offset) // WORD
