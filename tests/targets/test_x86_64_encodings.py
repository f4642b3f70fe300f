"""Every x86-64 encoding, read back by capstone."""

import itertools
import re

import capstone
import pytest

from ophid.ir.function import Function
from ophid.ir.graph import HAS_IMM
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import INTERNAL, Variable
from ophid.ir.types import F32, F64, FLAGS, I1, I8, I32, I64, PTR, VOID
from ophid.link.image import EXECUTABLE, Image
from ophid.machine.assembler import ALWAYS, Output
from ophid.machine.frame import Frame
from ophid.machine.ops import STACK_ADDR, TIED, Address, MachineOp
from ophid.machine.registers import FIRST_SLOT
from ophid.targets.x86_64 import ops
from ophid.targets.x86_64.conditions import LESS, ORDERED_EQUAL, UNORDERED_OR_UNEQUAL
from ophid.targets.x86_64.registers import R8, R12, R13, R15, RAX, RBP, RBX, RCX, RDI, RSI, RSP, XMM0
from ophid.targets.x86_64.target import TARGET

CAPSTONE = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
LEGACY = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"]
NAMES = {
    8: [name.removesuffix("x") + "l" for name in LEGACY] + [f"r{n}b" for n in range(8, 16)],
    16: LEGACY + [f"r{n}w" for n in range(8, 16)],
    32: ["e" + name for name in LEGACY] + [f"r{n}d" for n in range(8, 16)],
    64: ["r" + name for name in LEGACY] + [f"r{n}" for n in range(8, 16)],
}
SIZES = {8: "byte", 16: "word", 32: "dword", 64: "qword", 128: "xmmword"}
GENERAL = [RAX, RBX, RBP, RSI, RDI, R8, R12, R13, R15]
FLOATS = [XMM0, XMM0 + 7, XMM0 + 8, XMM0 + 14]
SLOT = FIRST_SLOT + 2
MEMORY = -2  # As a place: an `Address`.
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
WORDS = (32, 64)
WIDTHS = (8, 16, 32, 64)


class Bench:
    """One function's assembler, and what capstone makes of its bytes."""

    def __init__(self):
        self.fn = Function("f", plain_signature(VOID, []))
        self.frame = Frame()
        self.image = Image("test", TARGET.architecture)
        self.asm = TARGET.assembler(Output(self.image, False), self.frame)
        self.text = self.image.section(".text", EXECUTABLE)

    def value(self, op, width=64, place=-1, places=(), imm=None, aux=None, cond=0):
        flags = self.fn.new_value(ops.CMP, FLAGS, [])
        v = self.fn.new_value(op, I64, [flags], imm or 0, aux)
        v.width, v.place, v.places, v.cond = width, place, list(places), cond
        v.flags = 0 if imm is None else HAS_IMM
        flags.cond = cond
        return v

    def listing(self):
        self.asm.finish(self.text, 1, TARGET.relative32)
        code = bytes(self.asm.code)
        found = list(CAPSTONE.disasm_lite(code, 0))
        assert sum(size for _, size, _, _ in found) == len(code)
        lines = "; ".join(f"{name} {operands}".strip() for _, _, name, operands in found)
        return re.sub("0x[0-9a-f]+", lambda number: str(int(number[0], 16)), lines)

    def relocations(self):
        return [(each.kind.name.removeprefix("R_X86_64_"), each.addend) for each in self.text.relocations]

    def pool(self):
        return b"".join(data for _, data in self.image.sections[".rodata"].chunks)


def encode(op, width, place=-1, places=(), bench=None, **fields):
    bench = bench or Bench()
    if MEMORY in places:
        fields["aux"] = address(base=places.index(MEMORY), offset=-8)
        places = [R13 if each == MEMORY else each for each in places]
    op.encode(bench.asm, bench.value(op, width, place, places, **fields))
    return bench.listing()


def address(**fields):
    made = Address()
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def name(place, width):
    if place in (MEMORY, SLOT):
        return f"{SIZES[width]} ptr " + ("[rsp + 16]" if place == SLOT else "[r13 - 8]")
    return f"xmm{place - XMM0}" if place >= XMM0 else NAMES[width][place]


def pairs(first, second, widths=WORDS):
    return itertools.product(widths, first, [*second, SLOT, MEMORY])


def same_number(listing, expected, width):
    """capstone prints some immediates signed and some not."""
    start, _, number = listing.rpartition(" ")
    wanted_start, _, wanted = expected.rpartition(" ")
    return start == wanted_start and (int(number) - int(wanted)) % (1 << width) == 0


def immediates(width):
    return [n for n in (1, -1, 127, -128, 128, -129, 2**31 - 1, -(2**31)) if n >> width - 1 in (0, -1)]


CHECKS = {}


def checks(**mnemonics):
    """Makes a function the test of these entries of the table."""

    def register(check):
        CHECKS.update({op: (check, mnemonic) for op, mnemonic in mnemonics.items()})

    return register


@pytest.mark.parametrize("op", [key for key, op in vars(ops).items() if isinstance(op, MachineOp)])
def test_instruction(op):
    check, mnemonic = CHECKS[op]
    check(getattr(ops, op), mnemonic)


@checks(ADD_FLAGS="add", SUB="sub", AND="and", OR="or", XOR="xor", IMUL="imul")
def two_address(op, mnemonic):
    assert op.constraints.tie == TIED
    for width, a, b in pairs(GENERAL, GENERAL):
        assert encode(op, width, a, [a, b]) == f"{mnemonic} {name(a, width)}, {name(b, width)}"
        for n in immediates(width) if b == SLOT and op is not ops.IMUL else ():
            assert same_number(encode(op, width, a, [a], imm=n), f"{mnemonic} {name(a, width)}, {n}", width)
    assert encode(op, 8, RSI, [RSI, RDI]) == f"{mnemonic} esi, edi"


@checks(ADD="add")
def three_address(op, _):
    assert encode(op, 64, R8, [R8, RBP]) == encode(op, 64, R8, [RBP, R8]) == "add r8, rbp"
    assert encode(op, 32, R8, [R8], imm=5) == "add r8d, 5"
    assert encode(op, 32, RAX, [R12], imm=-5) == "lea eax, [r12 - 5]"
    assert encode(op, 64, RAX, [R13, R12]) == "lea rax, [r13 + r12]"
    assert encode(op, 16, RAX, [RSI, SLOT]) == "mov eax, dword ptr [rsp + 16]; add eax, esi"
    assert encode(op, 64, R13, [RSI, MEMORY]) == "mov r13, qword ptr [r13 - 8]; add r13, rsi"


@checks(NEG="neg", NOT="not", BSWAP="bswap")
def in_place(op, mnemonic):
    for width, a in itertools.product(WORDS, GENERAL):
        assert encode(op, width, a, [a]) == f"{mnemonic} {name(a, width)}"


@checks(LEA="lea")
def every_address(op, _):
    registers = [-1, *range(16)]
    for base, index, offset in itertools.product(registers, registers, (0, 127, -128, 128, -(2**31))):
        if index != RSP and (base, index) != (-1, -1):
            shift = (base + index) % 4 if index >= 0 else 0
            where = address(base=min(base, 0), index=1 if index >= 0 else -1, shift=shift, offset=offset)
            terms = [name(base, 64)] * (base >= 0)
            terms += [name(index, 64) + (f"*{1 << shift}" if shift else "")] * (index >= 0)
            rest = f" {'-' if offset < 0 else '+'} {abs(offset)}" if offset else ""
            assert encode(op, 64, R8, [base, index], aux=where) == f"lea r8, [{' + '.join(terms)}{rest}]"


@checks(IMUL_IMM="imul")
def multiply_immediate(op, _):
    for width, a, b in pairs(GENERAL, GENERAL):
        for n in (-128, 128):
            expected = f"imul {name(a, width)}, {name(b, width)}, {n}"
            assert same_number(encode(op, width, a, [b], imm=n), expected, width)


@checks(MUL="mul", MUL_HIGH="mul", IMUL_HIGH="imul", DIV="div", REM="div", IDIV="idiv", IREM="idiv")
def with_rax(op, mnemonic):
    for width, b in itertools.product(WORDS, [*GENERAL, SLOT]):
        before = {"div": "xor edx, edx; ", "idiv": "cdq; " if width == 32 else "cqo; "}.get(mnemonic, "")
        assert encode(op, width, RAX, [RAX, b]) == f"{before}{mnemonic} {name(b, width)}"


@checks(SHL="shl", SHR="shr", SAR="sar", ROL="rol")
def shift_by_immediate(op, mnemonic):
    for width, a, n in itertools.product(WORDS, GENERAL, (1, 31)):
        assert encode(op, width, a, [a], imm=n) == f"{mnemonic} {name(a, width)}, {n}"


@checks(SHL_CL="shl", SHR_CL="shr", SAR_CL="sar", ROL_CL="rol")
def shift_by_cl(op, mnemonic):
    for width, a in itertools.product(WORDS, GENERAL):
        assert encode(op, width, a, [a, RCX]) == f"{mnemonic} {name(a, width)}, cl"


@checks(SCALE="lea")
def scale(op, _):
    assert encode(op, 32, RAX, [R13], imm=1) == "lea eax, [r13 + r13]"
    assert encode(op, 64, RAX, [R12], imm=3) == "lea rax, [r12*8]"
    assert encode(op, 64, R12, [R12], imm=2) == "shl r12, 2"


@checks(LEADING_ZEROS="bsr", TRAILING_ZEROS="bsf")
def count_zeros(op, mnemonic):
    for width, a in itertools.product(WORDS, [*GENERAL, SLOT]):
        for_zero, end = (2 * width - 1, f"; xor r8d, {width - 1}") if mnemonic == "bsr" else (width, "")
        scan = f"{mnemonic} {name(R8, width)}, {name(a, width)}"
        assert encode(op, width, R8, [a, RCX]) == f"{scan}; mov ecx, {for_zero}; cmove r8d, ecx{end}"


@checks(
    LOAD=("mov", WORDS, 0),
    MOVZX8=("movzx", WORDS, 8),
    MOVZX16=("movzx", WORDS, 16),
    MOVZX32=("mov", [32], 32),
    MOVSX8=("movsx", WORDS, 8),
    MOVSX16=("movsx", WORDS, 16),
    MOVSX32=("movsxd", [64], 32),
    CVTTSS2SI=("cvttss2si", WORDS, 32),
    CVTTSD2SI=("cvttsd2si", WORDS, 64),
)
def load(op, facts):
    mnemonic, widths, source = facts
    for width, a, b in pairs(GENERAL, FLOATS if "cvt" in mnemonic else GENERAL, widths):
        assert encode(op, width, a, [b]) == f"{mnemonic} {name(a, width)}, {name(b, source or width)}"


@checks(STORE="mov", ADD_TO="add", SUB_TO="sub", AND_TO="and", OR_TO="or", XOR_TO="xor")
def to_memory(op, mnemonic):
    for width in WIDTHS:
        start = f"{mnemonic} {name(MEMORY, width)}"
        for a in GENERAL:
            assert encode(op, width, -1, [a, MEMORY]) == f"{start}, {name(a, width)}"
        for n in immediates(width):
            assert same_number(encode(op, width, -1, [MEMORY], imm=n), f"{start}, {n}", width)
    assert encode(op, 1, -1, [RSI, MEMORY]) == f"{mnemonic} byte ptr [r13 - 8], sil"


@checks(CMP="cmp", TEST="test")
def compare(op, mnemonic):
    for width, a, b in pairs(GENERAL, GENERAL, WIDTHS):
        operands = [name(a, width), name(b, width)][:: 1 if mnemonic == "cmp" else -1]
        assert encode(op, width, -1, [a, b]) == f"{mnemonic} {', '.join(operands)}"


@checks(CMP_IMM="cmp", TEST_IMM="test")
def compare_immediate(op, mnemonic):
    for width, a in itertools.product(WIDTHS, [*GENERAL, SLOT, MEMORY]):
        for n in immediates(width):
            used = 8 if mnemonic == "test" and 0 <= n < 256 and a != MEMORY else width
            assert same_number(encode(op, width, -1, [a], imm=n), f"{mnemonic} {name(a, used)}, {n}", used)
    assert encode(ops.CMP_IMM, 1, -1, [RDI], imm=0) == "test dil, dil"
    assert encode(ops.CMP_IMM, 32, -1, [SLOT], imm=0) == "cmp dword ptr [rsp + 16], 0"


@checks(BT="bt")
def bit_test(op, _):
    for width, a, b in itertools.product(WORDS, GENERAL, GENERAL):
        assert encode(op, width, -1, [a, b]) == f"bt {name(a, width)}, {name(b, width)}"
        assert encode(op, width, -1, [a], imm=width - 1) == f"bt {name(a, width)}, {width - 1}"


@checks(SETCC="set")
def set_condition(op, _):
    for (cond, suffix), a in itertools.product(enumerate(CONDITIONS), GENERAL):
        assert encode(op, 32, a, cond=cond) == f"set{suffix} {name(a, 8)}; movzx {name(a, 32)}, {name(a, 8)}"


@checks(CMOV="cmov")
def conditional_move(op, _):
    for cond, suffix in enumerate(CONDITIONS):
        assert encode(op, 64, R8, [R8, SLOT], cond=cond) == f"cmov{suffix} r8, qword ptr [rsp + 16]"
    assert encode(op, 8, RSI, [RAX, RSI], cond=LESS) == "cmovge esi, eax"
    assert encode(op, 32, RDI, [RAX, RSI], cond=LESS) == "mov rdi, rax; cmovl edi, esi"


@checks(FLOAT_CMOV="")
def float_select(op, _):
    assert encode(op, 64, XMM0, [XMM0, XMM0 + 1], cond=LESS) == "jge 5; movaps xmm0, xmm1"
    assert encode(op, 64, XMM0, [XMM0 + 1, XMM0], cond=LESS) == "jl 5; movaps xmm0, xmm1"


@checks(POPCNT="popcnt", LZCNT="lzcnt", TZCNT="tzcnt")
def count_bits(op, mnemonic):
    for width, a, b in pairs(GENERAL, GENERAL):
        assert encode(op, width, a, [b]) == f"{mnemonic} {name(a, width)}, {name(b, width)}"


@checks(SHLX="shlx", SHRX="shrx", SARX="sarx", RORX="rorx", ANDN="andn")
def vex_integer(op, mnemonic):
    for (width, a, b), c in itertools.product(pairs(GENERAL, GENERAL), (RAX, RDI, R15)):
        start, source, third = f"{mnemonic} {name(a, width)}", name(b, width), name(c, width)
        if op is ops.ANDN:
            assert encode(op, width, a, [c, b]) == f"{start}, {third}, {source}"
        elif op is ops.RORX:
            assert encode(op, width, a, [b], imm=width - 1) == f"{start}, {source}, {width - 1}"
        elif b != MEMORY:
            assert encode(op, width, a, [b, c]) == f"{start}, {source}, {third}"


@checks(VADDS="vadds", VSUBS="vsubs", VMULS="vmuls", VDIVS="vdivs")
def vex_float(op, mnemonic):
    for (width, a, b), c in itertools.product(pairs(FLOATS, FLOATS), FLOATS):
        start = f"{mnemonic}{suffix_of(width)} {name(a, width)}, {name(c, width)}"
        assert encode(op, width, a, [c, b]) == f"{start}, {name(b, width)}"
        assert encode(op, width, a, [c], imm=-2) == f"{start}, {SIZES[width]} ptr [rip]"
    indexed = address(base=1, index=2, shift=3)
    assert encode(op, 64, XMM0, [XMM0, RAX, R8], aux=indexed).endswith("[rax + r8*8]")


def suffix_of(width):
    return "s" if width == 32 else "d"


@checks(ADDS="adds", SUBS="subs", MULS="muls", DIVS="divs", MINS="mins", MAXS="maxs", UCOMIS="ucomis")
def float_binary(op, mnemonic):
    for width, a, b in pairs(FLOATS, FLOATS):
        start = f"{mnemonic}{suffix_of(width)} {name(a, width)}"
        assert encode(op, width, a, [a, b]) == f"{start}, {name(b, width)}"
        bench = Bench()
        assert encode(op, width, a, [a], bench, imm=-2) == f"{start}, {SIZES[width]} ptr [rip]"
        assert (bench.relocations(), bench.pool()) == ([("PC32", -4)], b"\xfe".ljust(width // 8, b"\xff"))


@checks(
    SQRTS=("sqrts", 0),
    CVTSS2SD=("cvtss2sd", 32),
    CVTSD2SS=("cvtsd2ss", 64),
    CVTSI2SS=("cvtsi2ss", 0),
    CVTSI2SD=("cvtsi2sd", 0),
)
def partial_write(op, facts):
    mnemonic, source = facts
    for width, a, b in pairs(FLOATS, GENERAL if "si2" in mnemonic else FLOATS):
        clear = "" if a == b else f"xorps {name(a, 0)}, {name(a, 0)}; "
        full = mnemonic + suffix_of(width) * (op is ops.SQRTS)
        assert encode(op, width, a, [b]) == f"{clear}{full} {name(a, 0)}, {name(b, source or width)}"


@checks(FLIP_SIGN=("xorps", 0), CLEAR_SIGN=("andps", 1))
def sign(op, facts):
    for width, a in itertools.product(WORDS, FLOATS):
        bench = Bench()
        assert encode(op, width, a, [a], bench) == f"{facts[0]} {name(a, 0)}, xmmword ptr [rip]"
        assert bench.pool() == (2 ** (width - 1) - facts[1]).to_bytes(16, "little")


@checks(LOADS="", STORES="", MOVD="")
def float_transfer(*_):
    for width, a in itertools.product(WORDS, FLOATS):
        move, here, there = f"movs{suffix_of(width)}", name(a, width), name(MEMORY, width)
        assert encode(ops.LOADS, width, a, [MEMORY]) == f"{move} {here}, {there}"
        assert encode(ops.STORES, width, -1, [a, MEMORY]) == f"{move} {there}, {here}"
        for b in GENERAL:
            move = "movd" if width == 32 else "movq"
            assert encode(ops.MOVD, width, a, [b]) == f"{move} {here}, {name(b, width)}"
            assert encode(ops.MOVD, width, b, [a]) == f"{move} {name(b, width)}, {here}"


@checks(CMPS="", BLEND="")
def masks(*_):
    a, b, x, y = FLOATS
    for width, (cond, test) in itertools.product(WORDS, enumerate("eq lt le unord neq nlt nle ord".split())):
        mask = f"movaps xmm15, xmm8; cmp{test}s{suffix_of(width)} xmm15, xmm14"
        assert encode(ops.CMPS, width, R8, [x, y], cond=cond) == f"{mask}; movd r8d, xmm15; and r8d, 1"
        blend = "xorps xmm0, xmm7; andps xmm0, xmm15; xorps xmm0, xmm7"
        assert encode(ops.BLEND, width, a, [a, b, x, y], cond=cond) == f"{mask}; {blend}"
        assert encode(ops.BLEND, width, a, [a, a, x, y], cond=cond) == ""


@checks(
    JCC="jl 4; jmp 4", JMP_TABLE="lea r13, [rip]; movsxd rax, dword ptr [r13 + r12*4]; add rax, r13; jmp rax"
)
def terminator(op, expected):
    bench = Bench()
    source, target = bench.fn.new_block(), bench.fn.new_block()
    source.connect(target)
    source.connect(target)
    v = bench.value(op, 64, -1, [R12, R13, RAX], aux=[0, 1], cond=LESS)
    source.append(v)
    op.encode(bench.asm, v)
    bench.asm.bind(target.id)
    assert bench.listing() == expected


@checks(
    UD2="ud2",
    READ_RSP="mov r12, rsp",
    WRITE_RSP="mov rsp, r12",
    THREAD_ADDRESS="mov r12, qword ptr fs:[0]; add r12, qword ptr [rip]",
    GROW_STACK="neg r12; add r12, rsp; test dword ptr [rsp], eax; sub rsp, 4096; cmp rsp, r12; ja 6; "
    "mov rsp, r12; test dword ptr [rsp], eax; lea r12, [rsp]",
)
def special(op, expected):
    assert encode(op, 64, R12, [R12], aux=Variable("v")) == expected


def local_variable():
    variable = Variable("v", 8)
    variable.linkage, variable.initialized = INTERNAL, True
    return variable


@pytest.mark.parametrize(("width", "number", "size"), [(8, 1, 1), (16, 300, 2), (64, 1, 1), (64, 300, 4)])
def test_an_address_relative_to_rip_allows_for_the_immediate(width, number, size):
    bench = Bench()
    where = address(symbol=local_variable(), offset=100)
    listing = encode(ops.ADD_TO, width, bench=bench, imm=number, aux=where)
    assert listing == f"add {SIZES[width]} ptr [rip], {number}"
    assert bench.relocations() == [("PC32", 100 - 4 - size)]


def test_moves():
    places = [*GENERAL, *FLOATS, SLOT]
    for destination, source in itertools.permutations(places, 2):
        bench = Bench()
        bench.asm.move(destination, source)
        floats = (destination in FLOATS) + (source in FLOATS)
        mnemonic = ["mov", "movsd" if SLOT in (destination, source) else "movq", "movaps"][floats]
        assert bench.listing() == f"{mnemonic} {name(destination, 64)}, {name(source, 64)}"


@pytest.mark.parametrize(
    ("type_", "number", "register", "keep_flags", "expected"),
    [
        (I64, 0, R8, False, "xor r8d, r8d"),
        (I64, 0, R8, True, "mov r8d, 0"),
        (I1, -1, RAX, False, "mov eax, 1"),
        (I8, -1, RAX, False, "mov eax, 255"),
        (I32, -1, RAX, False, f"mov eax, {2**32 - 1}"),
        (I64, 2**32 - 1, R15, False, f"mov r15d, {2**32 - 1}"),
        (I64, -(2**31), R15, False, f"mov r15, {2**64 - 2**31}"),
        (I64, 2**32, R15, False, f"movabs r15, {2**32}"),
        (I64, -(2**63), RAX, False, f"movabs rax, {2**63}"),
        (F64, 0, XMM0 + 9, True, "xorps xmm9, xmm9"),
        (F64, -(2**63), XMM0, True, "movsd xmm0, qword ptr [rip]"),
        (F32, 1, XMM0, True, "movss xmm0, dword ptr [rip]"),
        (F32, -(2**31), RAX, True, f"mov eax, {2**31}"),
    ],
)
def test_numbers(type_, number, register, keep_flags, expected):
    bench = Bench()
    bench.asm.load_constant(register, bench.fn.const(type_, number), keep_flags)
    assert bench.listing() == expected


@pytest.mark.parametrize(
    ("symbol", "offset", "expected", "relocations"),
    [
        (local_variable(), 8, "lea r8, [rip]", [("PC32", 4)]),
        (local_variable(), 2**30, f"lea r8, [rip]; lea r8, [r8 + {2**30}]", [("PC32", -4)]),
        (Variable("far"), 0, "mov r8, qword ptr [rip]", [("GOTPCREL", -4)]),
        (
            Variable("far"),
            2**40,
            "mov r8, qword ptr [rip]; movq xmm15, r8; paddq xmm15, xmmword ptr [rip]; movq r8, xmm15",
            [("GOTPCREL", -4), ("PC32", -4)],
        ),
    ],
)
def test_addresses(symbol, offset, expected, relocations):
    bench = Bench()
    bench.asm.load_constant(R8, bench.fn.address(symbol, offset), True)
    assert (bench.listing(), bench.relocations()) == (expected, relocations)


@pytest.mark.parametrize(
    ("size", "fields", "expected"),
    [
        (0, {}, "lea rax, [rsp - 8]; ret"),
        (112, {}, "lea rax, [rsp - 120]; ret"),
        (128, {}, "sub rsp, 136; lea rax, [rsp]; add rsp, 136; ret"),
        (0, {"has_calls": True}, "sub rsp, 8; lea rax, [rsp]; add rsp, 8; ret"),
        (0, {"has_calls": True, "saved": [R12]}, "push r12; lea rax, [rsp]; pop r12; ret"),
        (
            16,
            {"grows": True, "saved": [RBX]},
            "push rbp; mov rbp, rsp; push rbx; sub rsp, 24; lea rax, [rbp - 32]; "
            "lea rsp, [rbp - 8]; pop rbx; pop rbp; ret",
        ),
        (
            2**20,
            {},
            "lea r11, [rsp - 1048576]; sub rsp, 4096; test dword ptr [rsp], eax; cmp rsp, r11; jne 8; "
            "sub rsp, 8; lea rax, [rsp]; add rsp, 1048584; ret",
        ),
    ],
)
def test_frames(size, fields, expected):
    bench = Bench()
    area = bench.frame.new_area(size, 16)
    for field, value in fields.items():
        setattr(bench.frame, field, value)
    bench.frame.lay_out()
    bench.asm.settle_frame()
    bench.asm.prologue()
    bench.asm.load_constant(RAX, bench.fn.new_value(STACK_ADDR, PTR, [], 0, area), True)
    bench.asm.epilogue()
    bench.asm.ret()
    assert bench.listing() == expected


def test_calls():
    bench = Bench()
    bench.asm.call(bench.fn)
    bench.asm.call_register(R12)
    assert (bench.listing(), bench.relocations()) == ("call 5; call r12", [("PLT32", -4)])


def test_tail_calls():
    bench = Bench()
    bench.asm.call(bench.fn, True)
    bench.asm.call_register(RAX, True)
    assert (bench.listing(), bench.relocations()) == ("jmp 5; jmp rax", [("PLT32", -4)])


@pytest.mark.parametrize("kind", [ALWAYS, *range(16), ORDERED_EQUAL, UNORDERED_OR_UNEQUAL])
def test_branches_of_each_size(kind):
    for gap, forward in itertools.product([0, *range(122, 131), 1000], (True, False)):
        bench = Bench()
        asm = bench.asm
        if forward:
            asm.branch(kind, 0)
            asm.encode_padding(gap)
        asm.bind(0)
        if not forward:
            asm.encode_padding(gap)
            asm.branch(kind, 0)
        jumps = [line for line in bench.listing().split("; ") if not line.startswith("nop")]
        size = len(asm.code) - gap
        target, after = (len(asm.code), size) if forward else (0, len(asm.code))
        if kind == ORDERED_EQUAL:
            assert jumps == [f"jne {after}", f"jnp {target}"]
        elif kind == UNORDERED_OR_UNEQUAL:
            assert jumps == [f"jne {target}", f"jp {target}"]
        else:
            assert jumps == [f"j{'mp' if kind == ALWAYS else CONDITIONS[kind]} {target}"]
            assert (size == 2) == (gap <= (127 if forward else 126))


def test_padding_is_one_instruction_for_each_ten_bytes():
    for size in range(1, 33):
        bench = Bench()
        bench.asm.encode_padding(size)
        assert [line[:3] for line in bench.listing().split("; ")] == ["nop"] * -(-size // 10)
        assert len(bench.asm.code) == size
