"""The bits of A64 instructions, with every operand field zero. Names are those of the Arm manual."""

from typing import Final

X: Final = 1 << 31  # Makes an integer instruction work on 64 bits,
DOUBLE: Final = 1 << 22  # and a float instruction on doubles.

# Conditions. After `fcmp`, unordered operands set C and V.
EQ: Final = 0
NE: Final = 1
HS: Final = 2
LO: Final = 3
MI: Final = 4
PL: Final = 5
VS: Final = 6
VC: Final = 7
HI: Final = 8
LS: Final = 9
GE: Final = 10
LT: Final = 11
GT: Final = 12
LE: Final = 13

# Arithmetic and logic on a register that may be shifted. Here 31 is the zero register.
ADD: Final = 0x0B000000
SUB: Final = 0x4B000000
AND: Final = 0x0A000000
ORR: Final = 0x2A000000
EOR: Final = 0x4A000000
ANDS: Final = 0x6A000000
SETS_FLAGS: Final = 1 << 29  # For `add` and `sub`, in all forms.
NEGATES: Final = ADD ^ SUB
INVERTS: Final = 1 << 21  # The second operand of logic: `bic`, `orn` and `eon`.
LSL: Final = 0
LSR: Final = 1 << 22
ASR: Final = 2 << 22
ROR: Final = 3 << 22

# The other forms. In these, 31 is the stack pointer as the first operand or as a result that sets no flags.
TO_ARITHMETIC_IMMEDIATE: Final = ADD ^ 0x11000000
TO_LOGICAL_IMMEDIATE: Final = AND ^ 0x12000000
EXTENDED: Final = 1 << 21
ADD_IMMEDIATE: Final = ADD ^ TO_ARITHMETIC_IMMEDIATE
SUB_IMMEDIATE: Final = SUB ^ TO_ARITHMETIC_IMMEDIATE

# How an operand or an index is extended.
UXTB: Final = 0
UXTH: Final = 1
UXTW: Final = 2
UXTX: Final = 3
SIGNED: Final = 4
SXTW: Final = SIGNED | UXTW

MOVN: Final = 0x12800000
MOVZ: Final = 0x52800000
MOVK: Final = 0x72800000
ADRP: Final = 0x90000000
SBFM: Final = 0x13000000
UBFM: Final = 0x53000000
EXTR: Final = 0x13800000
WIDE_FIELD: Final = X | 1 << 22  # What these three need at 64 bits.

UDIV: Final = 0x1AC00800
SDIV: Final = 0x1AC00C00
LSLV: Final = 0x1AC02000
LSRV: Final = 0x1AC02400
ASRV: Final = 0x1AC02800
RORV: Final = 0x1AC02C00
RBIT: Final = 0x5AC00000
REV32: Final = 0x5AC00800
REV64: Final = 0xDAC00C00
CLZ: Final = 0x5AC01000
MADD: Final = 0x1B000000
MSUB: Final = 0x1B008000
SMADDL: Final = 0x9B200000
UMADDL: Final = 0x9BA00000
SMULH: Final = 0x9B407C00
UMULH: Final = 0x9BC07C00
CSEL: Final = 0x1A800000
CSINC: Final = 0x1A800400
CSINV: Final = 0x5A800000
CSNEG: Final = 0x5A800400
CCMP: Final = 0x7A400000
CCMP_IMMEDIATE: Final = 0x7A400800

FMUL: Final = 0x1E200800
FDIV: Final = 0x1E201800
FADD: Final = 0x1E202800
FSUB: Final = 0x1E203800
FNMUL: Final = 0x1E208800
FABS: Final = 0x1E20C000
FNEG: Final = 0x1E214000
FSQRT: Final = 0x1E21C000
FCVT_TO_DOUBLE: Final = 0x1E22C000
FCVT_TO_SINGLE: Final = 0x1E624000
FMADD: Final = 0x1F000000
FMSUB: Final = 0x1F008000
FNMADD: Final = 0x1F200000
FNMSUB: Final = 0x1F208000
FCMP: Final = 0x1E202000
FCMP_ZERO: Final = 0x1E202008
FCCMP: Final = 0x1E200400
FCSEL: Final = 0x1E200C00
FMOV_IMMEDIATE: Final = 0x1E201000
FMOV_TO_GENERAL: Final = 0x1E260000
FMOV_TO_FLOAT: Final = 0x1E270000
SCVTF: Final = 0x1E220000
UCVTF: Final = 0x1E230000
FCVTZS: Final = 0x1E380000
FCVTZU: Final = 0x1E390000
ORR_VECTOR: Final = 0x4EA01C00
MOVI_ZERO: Final = 0x6F00E400
MOVI_BYTES: Final = 0x4F00E400
CNT_BYTES: Final = 0x0E205800
ADDV_BYTES: Final = 0x0E31B800

# A load or store is a direction, the logarithm of its size at bit 30, and a way to address.
STORE: Final = 0
LOAD: Final = 1 << 22
LOAD_SIGNED_X: Final = 2 << 22
LOAD_SIGNED_W: Final = 3 << 22
FLOAT_ACCESS: Final = 1 << 26
WORD: Final = 2 << 30
DOUBLEWORD: Final = 3 << 30
QUADWORD: Final = FLOAT_ACCESS | 1 << 23  # The exception to the logarithm.
SCALED_OFFSET: Final = 0x39000000
UNSCALED_OFFSET: Final = 0x38000000
REGISTER_OFFSET: Final = 0x38200800
PRE_INDEX: Final = 0x38000C00
POST_INDEX: Final = 0x38000400

# So is a pair.
PAIR_W: Final = 0x28000000
PAIR_X: Final = 0xA8000000
PAIR_S: Final = 0x2C000000
PAIR_D: Final = 0x6C000000
PAIR_Q: Final = 0xAC000000
PAIR_POST_INDEX: Final = 1 << 23
PAIR_OFFSET: Final = 2 << 23
PAIR_PRE_INDEX: Final = 3 << 23

B: Final = 0x14000000
BL: Final = 0x94000000
B_COND: Final = 0x54000000
CBZ: Final = 0x34000000
TBZ: Final = 0x36000000
IF_NOT_ZERO: Final = 1 << 24  # Makes those two `cbnz` and `tbnz`.
BR: Final = 0xD61F0000
BLR: Final = 0xD63F0000
RET: Final = 0xD65F03C0
BRK: Final = 0xD4200000
NOP: Final = 0xD503201F
MRS_THREAD_POINTER: Final = 0xD53BD040
