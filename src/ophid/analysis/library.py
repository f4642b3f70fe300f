"""What the C standard promises about the memory that some of its functions touch."""

from typing import Final

from ophid.ir.function import Function, callee_of
from ophid.ir.graph import NO_BUILTIN, STRICT_FP, Value
from ophid.ir.ops import CALL
from ophid.ir.types import PTR

# Each of the known kinds returns, and touches nothing else of the program's but `errno`.
UNKNOWN: Final = 0
COMPUTES: Final = 1
ALLOCATES: Final = 2  # Its result is a new object, or null.
FREES: Final = 3  # It ends its argument's object.

_MATH: Final = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp exp2 expm1 fmod hypot ldexp log
    log10 log1p log2 pow sin sinh sqrt tan tanh"""
_KINDS: Final = {name + suffix: COMPUTES for name in _MATH.split() for suffix in ("", "f")} | {
    "malloc": ALLOCATES,
    "calloc": ALLOCATES,
    "aligned_alloc": ALLOCATES,
    "free": FREES,
}


def library_kind(fn: Function, call: Value) -> int:
    callee = callee_of(call) if call.op is CALL else None
    if (
        callee is None
        or callee.is_defined
        or (fn.flags | callee.flags | call.flags) & (NO_BUILTIN | STRICT_FP)
    ):
        return UNKNOWN
    kind = _KINDS.get(callee.name, UNKNOWN)
    if kind == UNKNOWN:
        return UNKNOWN
    # A program that does not include the header may have a `log` of its own.
    types = call.signature.param_types
    if kind == FREES:
        return kind if types == [PTR] else UNKNOWN
    has_result = call.type is PTR if kind == ALLOCATES else call.type.is_float
    return kind if has_result and PTR not in types else UNKNOWN
