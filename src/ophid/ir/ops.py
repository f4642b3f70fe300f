"""The opcode table. It drives the verifier, the folder, the interpreter and the proofs of rewrite rules.

`shape` gives operand and result types. `I` is an integer type, `F` a float type, `S` an integer or a pointer,
`V` a vector, and `T` any type that fits a register. A letter stands for one type throughout; `I2` and the
like for another, and `...` leaves the rest to the verifier.

`means` is the result for integer operands `a`, `b` and `c`, which are signed and `W` bits wide; `u(a)` is the
unsigned reading. The result is then wrapped to its type. Where `needs` is false the result is poison, as in
LLVM, or the behaviour is undefined if the operation `MAY_TRAP`.
"""

from __future__ import annotations

from typing import Final

from ophid.ir.effects import ANY_EFFECTS, MEMORY, NO_EFFECTS, Effects

# Traits. Passes ask for these, and keep no lists of opcodes.
PURE: Final = 1  # The result depends on the operands alone, so equal instructions are one value.
COMMUTES: Final = 2
MAY_TRAP: Final = 4  # Must not run on a path where it did not run before.
KEEP: Final = 8  # Stays even if nothing uses its result.
TERMINATOR: Final = 16
CONSTANT: Final = 32  # Belongs to no block, and has no list of users.
COMPARES: Final = 64
CHECKED: Final = 128  # Gives the wrapped result as `proj 0`, and whether it overflowed as `proj 1`.
MACHINE: Final = 256  # An instruction of a CPU, or a pseudo-instruction that selection leaves.
ON_LANES: Final = 512  # It makes a vector or takes one apart.
LISTED: Final = 1 << 20  # Passes look for it, so `Function.find` keeps a list.

OPS: Final[list[Op]] = []  # Every operation that is not a machine's, by `index`.


class Op:
    def __init__(
        self,
        name: str,
        shape: str,
        traits: int = 0,
        means: str = "",
        needs: str = "",
        effects: Effects = NO_EFFECTS,
    ) -> None:
        self.name = name
        self.shape = shape
        self.traits = traits
        self.means = means
        self.needs = needs
        self.effects = effects  # What a new instruction starts with; a front end may know better.
        self.swapped: Op = self  # For a compare: the same test with the operands exchanged,
        self.inverse: Op = self  # and the opposite test.
        self.index = len(OPS)
        if not traits & MACHINE:
            OPS.append(self)

    def __repr__(self) -> str:
        return self.name


# Values that no instruction computes.
CONST: Final = Op("const", "-> T", CONSTANT)  # `imm` is the signed value, or the bits of a float.
ADDR: Final = Op("addr", "-> ptr", CONSTANT)  # The address of `symbol`, plus `imm` bytes.
UNDEF: Final = Op("undef", "-> T", CONSTANT)  # LLVM's `undef`, and `poison` too: any bits, at each use.
PARAM: Final = Op("param", "-> T")  # `imm` indexes `Function.params`; its block is the entry.
PHI: Final = Op("phi", "... -> T")
DELETED: Final = Op("deleted", "-> void")  # What a worklist finds once the value is gone.

# Integers.
ADD: Final = Op("add", "I I -> I", PURE | COMMUTES, "a + b")
SUB: Final = Op("sub", "I I -> I", PURE, "a - b")
MUL: Final = Op("mul", "I I -> I", PURE | COMMUTES, "a * b")
SMULH: Final = Op("smulh", "I I -> I", PURE | COMMUTES, "a * b >> W")
UMULH: Final = Op("umulh", "I I -> I", PURE | COMMUTES, "u(a) * u(b) >> W")
_DIVISIBLE: Final = "b != 0 and (b != -1 or a != -(1 << W - 1))"
SDIV: Final = Op("sdiv", "I I -> I", PURE | MAY_TRAP, "quotient(a, b)", _DIVISIBLE)
SREM: Final = Op("srem", "I I -> I", PURE | MAY_TRAP | LISTED, "a - b * quotient(a, b)", _DIVISIBLE)
UDIV: Final = Op("udiv", "I I -> I", PURE | MAY_TRAP, "u(a) // u(b)", "b != 0")
UREM: Final = Op("urem", "I I -> I", PURE | MAY_TRAP | LISTED, "u(a) % u(b)", "b != 0")
AND: Final = Op("and", "I I -> I", PURE | COMMUTES, "a & b")
OR: Final = Op("or", "I I -> I", PURE | COMMUTES, "a | b")
XOR: Final = Op("xor", "I I -> I", PURE | COMMUTES, "a ^ b")
SHL: Final = Op("shl", "I I -> I", PURE, "a << u(b)", "u(b) < W")
LSHR: Final = Op("lshr", "I I -> I", PURE, "u(a) >> u(b)", "u(b) < W")
ASHR: Final = Op("ashr", "I I -> I", PURE, "a >> u(b)", "u(b) < W")
ROTL: Final = Op("rotl", "I I -> I", PURE, "a << (b & W - 1) | u(a) >> (-b & W - 1)")
SMIN: Final = Op("smin", "I I -> I", PURE | COMMUTES, "a if a < b else b")
SMAX: Final = Op("smax", "I I -> I", PURE | COMMUTES, "a if a > b else b")
UMIN: Final = Op("umin", "I I -> I", PURE | COMMUTES, "a if u(a) < u(b) else b")
UMAX: Final = Op("umax", "I I -> I", PURE | COMMUTES, "a if u(a) > u(b) else b")
ABS: Final = Op("abs", "I -> I", PURE, "-a if a < 0 else a")
CTLZ: Final = Op("ctlz", "I -> I", PURE, "leading_zeros(a, W)")  # `W` for zero, like `cttz`.
CTTZ: Final = Op("cttz", "I -> I", PURE, "trailing_zeros(a, W)")
CTPOP: Final = Op("ctpop", "I -> I", PURE, "count_ones(a, W)")
BSWAP: Final = Op("bswap", "I -> I", PURE, "swap_bytes(a, W)")  # From 16 bits up.

# Checked arithmetic: `means` is the exact result, which overflows if the type cannot hold it.
SADD_CHECKED: Final = Op("sadd_checked", "I I -> tuple", PURE | CHECKED | COMMUTES, "a + b")
SSUB_CHECKED: Final = Op("ssub_checked", "I I -> tuple", PURE | CHECKED, "a - b")
SMUL_CHECKED: Final = Op("smul_checked", "I I -> tuple", PURE | CHECKED | COMMUTES, "a * b")
UADD_CHECKED: Final = Op("uadd_checked", "I I -> tuple", PURE | CHECKED | COMMUTES, "u(a) + u(b)")
USUB_CHECKED: Final = Op("usub_checked", "I I -> tuple", PURE | CHECKED, "u(a) - u(b)")
UMUL_CHECKED: Final = Op("umul_checked", "I I -> tuple", PURE | CHECKED | COMMUTES, "u(a) * u(b)")

EQ: Final = Op("eq", "S S -> i1", PURE | COMPARES | COMMUTES, "a == b")
NE: Final = Op("ne", "S S -> i1", PURE | COMPARES | COMMUTES, "a != b")
SLT: Final = Op("slt", "S S -> i1", PURE | COMPARES, "a < b")
SLE: Final = Op("sle", "S S -> i1", PURE | COMPARES, "a <= b")
SGT: Final = Op("sgt", "S S -> i1", PURE | COMPARES, "a > b")
SGE: Final = Op("sge", "S S -> i1", PURE | COMPARES, "a >= b")
ULT: Final = Op("ult", "S S -> i1", PURE | COMPARES, "u(a) < u(b)")
ULE: Final = Op("ule", "S S -> i1", PURE | COMPARES, "u(a) <= u(b)")
UGT: Final = Op("ugt", "S S -> i1", PURE | COMPARES, "u(a) > u(b)")
UGE: Final = Op("uge", "S S -> i1", PURE | COMPARES, "u(a) >= u(b)")

# Floats, exactly as IEEE 754 has them. Which NaN an operation returns is left open.
FADD: Final = Op("fadd", "F F -> F", PURE | COMMUTES)
FSUB: Final = Op("fsub", "F F -> F", PURE)
FMUL: Final = Op("fmul", "F F -> F", PURE | COMMUTES)
FDIV: Final = Op("fdiv", "F F -> F", PURE)
FMULADD: Final = Op("fmuladd", "F F F -> F", PURE)  # `a * b + c`, rounded once or twice as the CPU prefers.
FNEG: Final = Op("fneg", "F -> F", PURE)
FABS: Final = Op("fabs", "F -> F", PURE)
FSQRT: Final = Op("fsqrt", "F -> F", PURE)

# An ordered compare (`fo…`) is false if an operand is a NaN, and an unordered one (`fu…`) is true.
FOEQ: Final = Op("foeq", "F F -> i1", PURE | COMPARES | COMMUTES)
FONE: Final = Op("fone", "F F -> i1", PURE | COMPARES | COMMUTES)
FOLT: Final = Op("folt", "F F -> i1", PURE | COMPARES)
FOLE: Final = Op("fole", "F F -> i1", PURE | COMPARES)
FOGT: Final = Op("fogt", "F F -> i1", PURE | COMPARES)
FOGE: Final = Op("foge", "F F -> i1", PURE | COMPARES)
FORD: Final = Op("ford", "F F -> i1", PURE | COMPARES | COMMUTES)
FUNO: Final = Op("funo", "F F -> i1", PURE | COMPARES | COMMUTES)
FUEQ: Final = Op("fueq", "F F -> i1", PURE | COMPARES | COMMUTES)
FUNE: Final = Op("fune", "F F -> i1", PURE | COMPARES | COMMUTES)
FULT: Final = Op("fult", "F F -> i1", PURE | COMPARES)
FULE: Final = Op("fule", "F F -> i1", PURE | COMPARES)
FUGT: Final = Op("fugt", "F F -> i1", PURE | COMPARES)
FUGE: Final = Op("fuge", "F F -> i1", PURE | COMPARES)

# Conversions. A float that does not fit the integer type gives poison.
ZEXT: Final = Op("zext", "I -> I2", PURE, "u(a)")
SEXT: Final = Op("sext", "I -> I2", PURE, "a")
TRUNC: Final = Op("trunc", "I -> I2", PURE | LISTED, "a")
SITOFP: Final = Op("sitofp", "I -> F", PURE)
UITOFP: Final = Op("uitofp", "I -> F", PURE)
FPTOSI: Final = Op("fptosi", "F -> I", PURE)
FPTOUI: Final = Op("fptoui", "F -> I", PURE)
FPEXT: Final = Op("fpext", "f32 -> f64", PURE)
FPTRUNC: Final = Op("fptrunc", "f64 -> f32", PURE)
# An integer and a float of one size, or `ptr` and `ref`.
BITCAST: Final = Op("bitcast", "T -> T2", PURE, "a")
PTRTOINT: Final = Op("ptrtoint", "ptr -> i64", PURE, "a")
INTTOPTR: Final = Op("inttoptr", "i64 -> ptr", PURE, "a")

SELECT: Final = Op("select", "i1 T T -> T", PURE, "b if a != 0 else c")
FREEZE: Final = Op("freeze", "T -> T", PURE)  # The operand, or one fixed value if that is poison or `undef`.
PROJ: Final = Op("proj", "tuple -> T", PURE)  # Result number `imm`.
OPAQUE: Final = Op("opaque", "T -> T", KEEP)  # A copy that no pass looks through.

# Memory. `align` is what the address is known to be a multiple of. An `i1` is stored as a byte, 0 or 1.
PTRADD: Final = Op("ptradd", "ptr i64 -> ptr", PURE, "a + b")  # The result points into the same object.
SLOT: Final = Op("slot", "-> ptr")  # `imm` bytes of this call's frame. Only in the entry block.
# Fresh stack on each execution.
ALLOCA: Final = Op("alloca", "i64 -> ptr", MAY_TRAP | LISTED, effects=ANY_EFFECTS)
STACK_SAVE: Final = Op("stack_save", "-> ptr", effects=MEMORY.read)
STACK_RESTORE: Final = Op("stack_restore", "ptr -> void", KEEP, effects=ANY_EFFECTS)
THREAD_ADDR: Final = Op("thread_addr", "-> ptr", PURE)  # This thread's copy of `symbol`.
LOAD: Final = Op("load", "ptr -> T", MAY_TRAP, effects=MEMORY.read)
STORE: Final = Op("store", "ptr T -> void", KEEP | MAY_TRAP, effects=MEMORY.write)
# To, from, size.
MEMCPY: Final = Op("memcpy", "ptr ptr i64 -> void", KEEP | MAY_TRAP | LISTED, effects=ANY_EFFECTS)
MEMMOVE: Final = Op("memmove", "ptr ptr i64 -> void", KEEP | MAY_TRAP | LISTED, effects=ANY_EFFECTS)
MEMSET: Final = Op("memset", "ptr i8 i64 -> void", KEEP | MAY_TRAP | LISTED, effects=MEMORY.write)
BARRIER: Final = Op("barrier", "-> void", KEEP, effects=ANY_EFFECTS)  # No access moves across; emits nothing.

# Calls. The operands are the callee and then the scalars of `signature`, the call site's own.
CALL: Final = Op("call", "ptr ... -> ...", KEEP | MAY_TRAP | LISTED, effects=ANY_EFFECTS)
VA_START: Final = Op("va_start", "ptr -> void", KEEP | LISTED, effects=MEMORY.write)
VA_COPY: Final = Op("va_copy", "ptr ptr -> void", KEEP, effects=ANY_EFFECTS)  # To, from.
TRAP: Final = Op("trap", "-> void", KEEP | MAY_TRAP, effects=MEMORY.read)  # Stops the program with a signal.

# Vectors. Where `aux` is a `Lanes` (`ir/vectors.py`), it names a scalar operation and its operands' type.
# A mask is a vector whose every lane is 0 or -1. Lane 0 has the lowest bits, and the lowest address.
_LANES: Final = PURE | ON_LANES
SPLAT: Final = Op("splat", "T -> V", _LANES)  # The operand in every lane.
PAIR: Final = Op("pair", "i64 i64 -> v128", _LANES)  # Low half, high half.
LANE: Final = Op("lane", "V -> T", _LANES)  # Lane number `imm`, of the result's type.
# A compare gives a mask, and a select takes one. A shift with one operand is by `imm`.
LANEWISE: Final = Op("lanewise", "V ... -> V", _LANES)
WIDEN: Final = Op("widen", "V -> V", _LANES)  # Converts half number `imm` to lanes of twice the size,
NARROW: Final = Op("narrow", "V V -> V", _LANES)  # and both operands to lanes of half the size.
LONG_MUL: Final = Op("long_mul", "V V -> V", _LANES)  # The products of the low halves of `i64`s, extended.
SLIDE: Final = Op("slide", "V V -> V", _LANES)  # From byte `imm` of the first on, and then the second.
ANY_LANE: Final = Op("any_lane", "V -> i32", _LANES)  # Zero only if a mask is.
# These touch only the lanes that the mask, their second operand, has. A load gives zero for the others.
MASKED_LOAD: Final = Op("masked_load", "ptr V -> V", MAY_TRAP | ON_LANES, effects=MEMORY.read)
MASKED_STORE: Final = Op("masked_store", "ptr V V -> void", KEEP | MAY_TRAP | ON_LANES, effects=MEMORY.write)
END_VECTORS: Final = Op("end_vectors", "-> void", KEEP | ON_LANES)  # Only scalar code follows.

# Leaving compiled code; see `ir/states.py`.
FRAME_STATE: Final = Op("state", "... -> state", PURE)
GUARD: Final = Op("guard", "i1 state ... -> ...", KEEP | MAY_TRAP, effects=MEMORY.read)

# Terminators. Their targets are the block's `succs`.
JUMP: Final = Op("jump", "-> void", TERMINATOR | KEEP)
BR: Final = Op("br", "i1 -> void", TERMINATOR | KEEP)  # The first edge if true, the second if false.
# The first edge is the default; see `Edge.case`.
SWITCH: Final = Op("switch", "I -> void", TERMINATOR | KEEP)
RET: Final = Op("ret", "... -> void", TERMINATOR | KEEP, effects=MEMORY.read)  # The scalars of the result.
UNREACHABLE: Final = Op("unreachable", "-> void", TERMINATOR | KEEP)


def _pair_compares() -> None:
    for less, greater in [(SLT, SGT), (SLE, SGE), (ULT, UGT), (ULE, UGE)]:
        less.swapped, greater.swapped = greater, less
    for less, greater in [(FOLT, FOGT), (FOLE, FOGE), (FULT, FUGT), (FULE, FUGE)]:
        less.swapped, greater.swapped = greater, less
    for one, other in [(EQ, NE), (SLT, SGE), (SLE, SGT), (ULT, UGE), (ULE, UGT), (FORD, FUNO)]:
        one.inverse, other.inverse = other, one
    for one, other in [(FOEQ, FUNE), (FONE, FUEQ), (FOLT, FUGE), (FOLE, FUGT), (FOGT, FULE), (FOGE, FULT)]:
        one.inverse, other.inverse = other, one


_pair_compares()


def is_signed_checked(op: Op) -> bool:
    return op is SADD_CHECKED or op is SSUB_CHECKED or op is SMUL_CHECKED


def unchecked(op: Op) -> Op:
    """The plain operation that gives the first result of a checked one."""
    assert op.traits & CHECKED
    if op is SADD_CHECKED or op is UADD_CHECKED:
        return ADD
    return SUB if op is SSUB_CHECKED or op is USUB_CHECKED else MUL
