"""The intrinsics that we take, and their types.

A form has a letter for the result and then one for each argument: `v` void, `p` ptr, `b` i1, `c` i8, `h` i16,
`i` any integer, `k` a constant integer, `f` any float, `*` anything. `I` is the same integer type
throughout and `F` the same float type; `B` is an `I` of whole pairs of bytes, `2` an integer wider than
i1, `O` is `{ I, i1 }`, `E` is `{ F, i }` and `P` is `{ F, F }`. A vector may stand for a scalar; the form `?`
is for intrinsics that only take vectors, and `vectors.py` checks those.
"""

import re
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import CONST
from ophid.llvm.types import FLOAT, INTEGER, NOTHING, POINTER, STRUCT, LlvmType

# Their arguments are metadata, and mean nothing to the program.
NOTES: Final = frozenset(
    "dbg.declare dbg.value dbg.label dbg.assign dbg.addr fake.use experimental.noalias.scope.decl".split()
)

CONSTRAINED: Final = "@llvm.experimental.constrained."

_SYSTEM_BY_FORMS: Final = {
    "pk": "frameaddress returnaddress",
    "i": "get.rounding flt.rounds",
    "vpp": "clear_cache",
    "fi": "convert.from.fp16",
    "ppi": "load.relative",
    "ip": "eh.sjlj.setjmp",
    "vp": "eh.sjlj.longjmp",
    "v": "x86.sse2.pause x86.sse2.mfence x86.sse2.lfence x86.sse.sfence",
    "vk": "aarch64.hint",
}
SYSTEM: Final[frozenset[str]] = frozenset(" ".join(_SYSTEM_BY_FORMS.values()).split())
_REDUCTIONS: Final = "add mul and or xor smin smax umin umax fadd fmul fmin fmax fminimum fmaximum".split()

_NAMES_BY_FORMS: Final = {
    "?": "masked.load masked.store masked.gather masked.scatter vector.reverse "
    + " ".join([f"vector.reduce.{name}" for name in _REDUCTIONS]),
    "vpppi vpppip": "var.annotation",
    "ppppi ppppip": "ptr.annotation",
    "IIppi": "annotation",
    "II FF pp": "ssa.copy",
    "EF": "frexp",
    "PF": "modf sincos",
    "hF": "convert.to.fp16",
    "vp vip": "lifetime.start lifetime.end",
    "v": "donothing sideeffect trap debugtrap",
    "vk": "ubsantrap",
    "vb": "assume",
    "vpkkk": "prefetch",
    "vp": "va_start va_end stackrestore",
    "vpp": "va_copy",
    "p": "stacksave",
    "pp": "threadlocal.address launder.invariant.group strip.invariant.group",
    "ppi": "ptrmask",
    "pkp": "invariant.start",
    "vpkp": "invariant.end",
    "vppik": "memcpy memcpy.inline memmove",
    "vpcik": "memset memset.inline",
    "b*": "is.constant",
    "ipkkk": "objectsize",
    "II": "ctpop bitreverse",
    "BI": "bswap",
    "IIk": "abs ctlz cttz",
    "III": "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat expect",
    "IIIf": "expect.with.probability",
    "IIII": "fshl fshr",
    "2II": "scmp ucmp",
    "OII": " ".join([f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")]),
    "FF": """sqrt fabs floor ceil trunc rint nearbyint round roundeven sin cos tan asin acos atan
        sinh cosh tanh exp exp2 exp10 log log2 log10 canonicalize arithmetic.fence""",
    "FFF": "copysign pow atan2 minnum maxnum minimum maximum minimumnum maximumnum",
    "FFFF": "fma fmuladd",
    "FFi": "powi ldexp",
    "iF": "fptosi.sat fptoui.sat lround llround lrint llrint",
    "bFk": "is.fpclass",
}
_FORMS: Final = {
    name: forms.split()
    for table in (_NAMES_BY_FORMS, _SYSTEM_BY_FORMS)
    for forms, names in table.items()
    for name in names.split()
}
_TYPE_SUFFIX: Final = re.compile(r"\.([ifp][0-9]|v[0-9]+[ifp]|sl_|s_)")


@final
class Intrinsic:
    def __init__(self, token: str) -> None:
        self.name = _TYPE_SUFFIX.split(token.removeprefix("@llvm."), maxsplit=1)[0]
        self.forms = _FORMS.get(self.name, [])  # Empty if we lack it.

    def takes(self, result: LlvmType, types: list[LlvmType], args: list[list[Value]]) -> bool:
        shared = types[0] if types else result  # Wherever a form has `I` or `F`, its first argument does.
        for form in self.forms:
            fits = len(form) == len(types) + 1 and _fits(form[0], result, shared)
            for index in range(len(types)):
                fits = fits and _fits(form[index + 1], types[index], shared)
                fits = fits and (form[index + 1] != "k" or args[index][0].op is CONST)
            if fits:
                return True
        return False


def _fits(letter: str, type_: LlvmType, shared: LlvmType) -> bool:
    if type_.kind == INTEGER:
        if letter == "I" or letter == "B":
            return type_ is shared and (letter == "I" or type_.bits % 16 == 0)
        if letter == "b" or letter == "c" or letter == "h":
            return type_.bits == (1 if letter == "b" else 8 if letter == "c" else 16)
        return letter == "i" or letter == "k" or letter == "*" or (letter == "2" and type_.bits > 1)
    if letter == "O" or letter == "E" or letter == "P":
        members = type_.members
        is_pair = type_.kind == STRUCT and len(members) == 2 and members[0] is shared
        return is_pair and _fits("b" if letter == "O" else "i" if letter == "E" else "F", members[1], shared)
    if type_.kind == NOTHING:
        return letter == "v"
    if type_.kind == FLOAT and (letter == "f" or (letter == "F" and type_ is shared)):
        return True
    return letter == "*" or (letter == "p" and type_.kind == POINTER)
