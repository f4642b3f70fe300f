"""The types of values. There is one object for each, so compare them with `is`."""

from typing import Final, final


@final
class Type:
    def __init__(
        self, index: int, name: str, bits: int, is_int: bool = False, is_float: bool = False
    ) -> None:
        self.index = index
        self.name = name
        self.bits = bits  # Zero for a type whose values occupy no register.
        self.size = (bits + 7) // 8
        self.is_int = is_int
        self.is_float = is_float
        self.is_vector = bits >= 128

    def __repr__(self) -> str:
        return self.name


VOID: Final = Type(0, "void", 0)
I1: Final = Type(1, "i1", 1, is_int=True)
I8: Final = Type(2, "i8", 8, is_int=True)
I16: Final = Type(3, "i16", 16, is_int=True)
I32: Final = Type(4, "i32", 32, is_int=True)
I64: Final = Type(5, "i64", 64, is_int=True)
F32: Final = Type(6, "f32", 32, is_float=True)
F64: Final = Type(7, "f64", 64, is_float=True)
PTR: Final = Type(8, "ptr", 64)
REF: Final = Type(9, "ref", 64)  # A counted pointer, opaque until its front end inserts the counts.
TUPLE: Final = Type(10, "tuple", 0)  # Several results, read through `proj`.
STATE: Final = Type(11, "state", 0)  # What a guard needs to leave compiled code.
FLAGS: Final = Type(12, "flags", 0)  # The CPU's condition flags; only after selection.
# Vectors are only bits, in the registers of floats: each operation says what the lanes are.
V128: Final = Type(13, "v128", 128, is_float=True)
V256: Final = Type(14, "v256", 256, is_float=True)

TYPES: Final = (VOID, I1, I8, I16, I32, I64, F32, F64, PTR, REF, TUPLE, STATE, FLAGS, V128, V256)


def int_type(bits: int) -> Type:
    """The narrowest integer type of at least `bits` bits, up to 64."""
    if bits > 16:
        return I64 if bits > 32 else I32
    if bits > 8:
        return I16
    return I8 if bits > 1 else I1
