"""The table of 64-bit words that a shadow's probes share with Python. All numbers here index words.

| header | probe, its records | probe, its records | ... | the probe at each code unit, 32 bits each |
"""

from typing import Final

# The header. The runtime sets HEAT, LIMIT, HOOK and DEFINED, and may keep what it likes in OWNER.
HEAT: Final = 0  # Each arrival at a loop's header adds one,
LIMIT: Final = 1  # and from this on it calls
HOOK: Final = 2  # `ptr hook(ptr words, ptr frame, i64 site, i64 slot_count)`; see `shadow.LEFT`.
OWNER: Final = 3
DEFINED: Final = 4  # If not zero, `i32 defined(ptr function)` sees each new function. Zero raises.
CODE: Final = 5  # The shadow's address. A probe that is run from any other code does nothing.
HOLDERS: Final = 6  # The address of the list that refers to the callees.
UNITS: Final = 7  # Where the last part starts. Its entries are `probe << 1 | whether it may call the hook`.
HEADER_SIZE: Final = 8
NEVER: Final = 1 << 62  # As a LIMIT.

# A generator's hook runs at each stop, and gets its number in place of a site; or one of these.
RETURNS: Final = -1
RAISES: Final = -2
# At a header, less the number of the stop at which it could pause instead, if there is one.
LOOPS: Final = -3

# A probe.
RUNS: Final = 0
END: Final = 1  # Just past its records.
SITE: Final = 2  # For a loop's header,
SLOT_COUNT: Final = 3  # with how many of the frame's slots are in use there.
CALLEE_SLOT: Final = 4  # For a call: the second of its slots. Otherwise zero.
CALLEE_HOLDER: Final = 5  # An index into HOLDERS.
CALLEE_CODE: Final = 6  # The address of the latest one's code, or one if it has none. Only ever compared.
MANY_CALLEES: Final = 7  # Not zero once there have been two, other than closures of one code.
FUNCTION_END: Final = 8  # Just past the slot of a function that has just been made. Otherwise zero.
FUNCTIONS: Final = 9  # Like a record's CLASSES, for the Python functions that have been called.
PROBE_SIZE: Final = 10

# A record.
SLOT: Final = 0  # Of the frame, counting from the first local.
KINDS: Final = 1
DETAILS: Final = 2
CLASSES: Final = 3  # Null, or a list of weak references to the classes of what was OTHER. HOLDERS owns it.
RECORD_SIZE: Final = 4
MOST_LISTED: Final = 24  # Such a list stops at one more.

# DETAILS says what was OTHER:
SAW_INSTANCE: Final = 1
SAW_CLASS: Final = 2  # CLASSES then has that class itself.
SAW_LOOSE: Final = 4  # An instance whose attributes were in a dict.
SAW_WIDE: Final = 8  # And whether an `int` had more than one digit.
# It also has the kinds of the elements of NumPy arrays, and above those:
RANK_SHIFT: Final = 40  # a bit for each number of dimensions,
TOO_MANY_AXES: Final = 7  # up to this one, which stands for all the rest;
STRIDED: Final = 1 << 48  # whether one was not contiguous;
TYPECODE_SHIFT: Final = 49  # and a bit for each typecode of `array.array`,
OTHER_TYPECODE: Final = 1 << 12  # with this one for those that are not numbers we know.
