"""The inline assembly with which libraries ask an x86 CPU what it is: `cpuid`, `xgetbv` and `rdtsc`.

Each becomes a primitive that takes eax and ecx, and leaves eax, ebx, ecx and edx in 16 bytes of memory.
"""

import re
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.types import I32
from ophid.llvm.integers import Integers
from ophid.llvm.operands import Operands
from ophid.llvm.types import INTEGER, STRUCT, LlvmType

_REGISTERS: Final = ("ax", "bx", "cx", "dx")
_WRITTEN: Final = {"cpuid": _REGISTERS, "xgetbv": ("ax", "dx"), "rdtsc": ("ax", "dx")}
_ONE_DIALECT: Final = re.compile(r"\$\((.*?)\$\|.*?\$\)")
_QUERY: Final = re.compile(r"cpuid|xgetbv|rdtsc|\.byte (?:0x0?f|15), ?(?:0x0?1|1), ?(?:0xd0|208)")
# Old compilers kept rbx for themselves, so <cpuid.h> and its imitators swap it with an output.
_KEEPING_RBX: Final = re.compile(
    r"(?:xchg|mov)[lq]? %[er]bx, ?\$\{?(\d)(?::[qk])?\}?;cpuid;xchg[lq]? %[er]bx, ?\$\{?\1(?::[qk])?\}?"
)


def query_in(instructions: list[str]) -> tuple[str, int] | None:
    """The instruction, and the output that gets ebx although it does not name it, or -1."""
    text = _ONE_DIALECT.sub(r"\1", ";".join(instructions))
    if swapped := _KEEPING_RBX.fullmatch(text):
        return "cpuid", int(swapped[1])
    return ("xgetbv" if text[0] == "." else text, -1) if _QUERY.fullmatch(text) else None


def lower_query(
    operands: Operands,
    query: tuple[str, int],
    constraints: list[str],
    result: LlvmType,
    types: list[LlvmType],
    args: list[list[Value]],
) -> list[Value] | None:
    """None unless each operand is an integer in one of the four registers."""
    ints, (name, swapped) = operands.integers, query
    outputs = [_register(each) for each in constraints if each[0] == "="]
    if 0 <= swapped < len(outputs):
        outputs[swapped] = "bx"
    tied = {str(number): register for number, register in enumerate(outputs)}
    inputs = [tied.get(each) or _register(each) for each in constraints if each[0] not in "=~"]
    members = result.members if result.kind == STRUCT else [] if result is ints.types.void else [result]
    if (
        (len(inputs), len(outputs)) != (len(args), len(members))
        or any(each not in _REGISTERS for each in inputs)
        or any(each not in _WRITTEN[name] for each in outputs)
        or any(each.kind != INTEGER or each.bits > 64 for each in types + members)
    ):
        return None
    given = {each: ints.resize(args[index], types[index].bits, 32) for index, each in enumerate(inputs)}
    words = ask(ints, name, given, outputs)
    return [ints.resize([each], 32, member.bits)[0] for each, member in zip(words, members, strict=True)]


def ask(ints: Integers, name: str, given: dict[str, list[Value]], outputs: list[str]) -> list[Value]:
    """Run the instruction. Registers go by their 16-bit names, and hold 32 bits."""
    emitter = ints.emitter
    answers, word = emitter.slot(16, 4), ints.types.integer(32)
    question = [given.get(register, ints.const(32, 0)) for register in ("ax", "cx")]
    ints.call_primitive(
        f"asm.{name}", ints.types.void, [word, word, ints.types.pointer], [*question, [answers]]
    )
    return [emitter.load(I32, emitter.offset(answers, 4 * _REGISTERS.index(each)), 4) for each in outputs]


def _register(constraint: str) -> str:
    return re.sub(r"^=?&?\{[er]?(\w\w)\}$", r"\1", constraint)
