"""The vector instructions. Each has an SSE2 form, which overwrites its first operand, and a VEX form.

An instruction's width is that of its registers. With `HAS_IMM`, a byte of immediate follows.
"""

from collections.abc import Callable
from typing import Final

from ophid.ir.graph import HAS_IMM, Value
from ophid.ir.ops import COMMUTES, KEEP
from ophid.machine.ops import PLAIN, TIED, Constraints, MachineOp
from ophid.targets.x86_64.assembler import X86Assembler
from ophid.targets.x86_64.encode_integers import code_of
from ophid.targets.x86_64.opcodes import YMM

# More marks on an opcode. In the tables, `/6` is the member of a group.
_VEX: Final = 1 << 27
_W: Final = 1 << 28
_MEMBER_SHIFT: Final = 32


def _emit(asm: X86Assembler, v: Value, reg: int, third: int, position: int) -> None:
    code, trailing = code_of(v), 1 if v.flags & HAS_IMM else 0
    if code & _VEX:
        asm.vex(third)
    asm.operand(code | (YMM if v.width == 256 else 0), 64 if code & _W else 32, reg, v, position, trailing)
    asm.immediate(v.imm, trailing)


def _binary(asm: X86Assembler, v: Value) -> None:
    _emit(asm, v, v.place, v.places[0], 1)


def _unary(asm: X86Assembler, v: Value) -> None:
    _emit(asm, v, v.place, 0, 0)


def _shift(asm: X86Assembler, v: Value) -> None:
    _emit(asm, v, code_of(v) >> _MEMBER_SHIFT, v.place, 0)


def _outward(asm: X86Assembler, v: Value) -> None:
    """The result is the `rm` operand."""
    code = code_of(v)
    if code & _VEX:
        asm.vex(0)
    asm.direct(code | (YMM if v.width == 256 else 0), 64 if code & _W else 32, v.places[0], v.place)
    asm.immediate(v.imm, 1 if v.flags & HAS_IMM else 0)


def _store(asm: X86Assembler, v: Value) -> None:
    _emit(asm, v, v.places[0], 0, 0)


def _masked_store(asm: X86Assembler, v: Value) -> None:
    _emit(asm, v, v.places[1], v.places[0], 0)


def _blend(asm: X86Assembler, v: Value) -> None:
    """The second operand where the third has its bits set, and else the first."""
    _binary(asm, v)
    asm.immediate((v.places[2] & 15) << 4, 1)


def _zero_upper(asm: X86Assembler, v: Value) -> None:
    asm.vex(0)
    asm.opcode(0x0F77, 32)


# By encoder and traits. Those after the bar are not in SSE2. A W sets that bit of the prefix.
_TABLE: Final[tuple[tuple[Callable[[X86Assembler, Value], None], int, str], ...]] = (
    (
        _binary,
        COMMUTES,
        "paddb=660FFC paddw=660FFD paddd=660FFE paddq=660FD4 pmullw=660FD5 pmuludq=660FF4 "
        "pand=660FDB por=660FEB pxor=660FEF pcmpeqb=660F74 pcmpeqw=660F75 pcmpeqd=660F76 pminsw=660FEA "
        "pmaxsw=660FEE pminub=660FDA pmaxub=660FDE addps=0F58 addpd=660F58 mulps=0F59 mulpd=660F59 | "
        "pmulld=663840 pmuldq=663828 pcmpeqq=663829 pminsb=663838 pminsd=663839 pminuw=66383A pminud=66383B "
        "pmaxsb=66383C pmaxsd=66383D pmaxuw=66383E pmaxud=66383F",
    ),
    (
        _binary,
        0,
        "psubb=660FF8 psubw=660FF9 psubd=660FFA psubq=660FFB pandn=660FDF pcmpgtb=660F64 pcmpgtw=660F65 "
        "pcmpgtd=660F66 subps=0F5C subpd=660F5C divps=0F5E divpd=660F5E minps=0F5D minpd=660F5D maxps=0F5F "
        "maxpd=660F5F cmpps=0FC2 cmppd=660FC2 shufps=0FC6 punpcklbw=660F60 punpcklwd=660F61 punpckldq=660F62 "
        "punpcklqdq=660F6C punpckhbw=660F68 punpckhwd=660F69 punpckhdq=660F6A packsswb=660F63 "
        "packssdw=660F6B packuswb=660F67 psllw_by=660FF1 pslld_by=660FF2 psllq_by=660FF3 psrlw_by=660FD1 "
        "psrld_by=660FD2 psrlq_by=660FD3 psraw_by=660FE1 psrad_by=660FE2 | packusdw=66382B pcmpgtq=663837 "
        "psllvd=663847 psllvq=W663847 "
        "psrlvd=663845 psrlvq=W663845 psravd=663846 palignr=663A0F perm2i128=663A46 inserti128=663A38 "
        "pmaskmovd=66388C pmaskmovq=W66388C",
    ),
    (
        _unary,
        0,
        "movups=0F10 movaps=0F28 movd=660F6E movq=W660F6E pshufd=660F70 pmovmskb=660FD7 sqrtps=0F51 "
        "sqrtpd=660F51 cvtdq2ps=0F5B cvttps2dq=F30F5B cvtdq2pd=F30FE6 cvttpd2dq=660FE6 cvtps2pd=0F5A "
        "cvtpd2ps=660F5A | pabsb=66381C pabsw=66381D pabsd=66381E permq=W663A00 pbroadcastb=663878 "
        "pbroadcastw=663879 pbroadcastd=663858 pbroadcastq=663859 pmovsxbw=663820 pmovsxbd=663821 "
        "pmovsxbq=663822 pmovsxwd=663823 pmovsxwq=663824 pmovsxdq=663825 pmovzxbw=663830 pmovzxbd=663831 "
        "pmovzxbq=663832 pmovzxwd=663833 pmovzxwq=663834 pmovzxdq=663835",
    ),
    (
        _shift,
        0,
        "psllw=660F71/6 pslld=660F72/6 psllq=660F73/6 psrlw=660F71/2 psrld=660F72/2 psrlq=660F73/2 "
        "psraw=660F71/4 psrad=660F72/4 pslldq=660F73/7 psrldq=660F73/3",
    ),
    (_outward, 0, "movd_out=660F7E movq_out=W660F7E | extracti128=663A39"),
    (_store, KEEP, "movups_out=0F11"),
    (_masked_store, KEEP, "| pmaskmovd_out=66388E pmaskmovq_out=W66388E"),
    (_blend, 0, "| pblendvb=663A4C"),
)
_IN_PLACE: Final = Constraints(tie=TIED)
_BY_FORM: Final[dict[bool, dict[str, MachineOp]]] = {}

VZEROUPPER: Final = MachineOp("vzeroupper", _zero_upper, Constraints(cuts_to=128), KEEP)


def instructions(has_avx2: bool) -> dict[str, MachineOp]:
    """By their names without the `v`. They are made on first use, since most programs need none."""
    found = _BY_FORM.get(has_avx2)
    if found is not None:
        return found
    found = {}
    for encode, traits, entries in _TABLE:
        is_tied = not has_avx2 and (encode is _binary or encode is _shift)
        for entry in (entries.replace("|", "") if has_avx2 else entries.partition("|")[0]).split():
            name, _, text = entry.partition("=")
            opcode, _, member = text.removeprefix("W").partition("/")
            code = int(opcode, 16) | int(member or "0") << _MEMBER_SHIFT
            code |= (_W if text[0] == "W" else 0) | (_VEX if has_avx2 else 0)
            shown = f"v{name}" if has_avx2 else name
            found[name] = MachineOp(shown, encode, _IN_PLACE if is_tied else PLAIN, traits, code)
    return _BY_FORM.setdefault(has_avx2, found)
