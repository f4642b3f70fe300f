"""Inline assembly that needs no assembler: none at all, or hints and fences that name no register.

Such a statement only hides things from the optimiser. Each of its outputs is the input that is tied to it.
Two idioms of portable libraries are also known: asking what the CPU is, and a `cmp` with its `cmov`.
"""

import re
from typing import Final

from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.ops import BARRIER, EQ, NE, OPAQUE, SLE, SLT, ULE, ULT
from ophid.ir.types import VOID
from ophid.llvm.cpu_queries import lower_query, query_in
from ophid.llvm.memory import Access
from ophid.llvm.operands import Operands
from ophid.llvm.tokens import Tokens, is_integer, shown
from ophid.llvm.types import STRUCT, LlvmType

_WORDS: Final = ("sideeffect", "alignstack", "inteldialect")
_COMMENT: Final = re.compile(r"/\*.*?\*/|(?:#|//)[^\n]*", re.DOTALL)
_OLD_PAUSE: Final = re.compile(r"\brep[\s;]+nop\b")
_OLD_FENCE: Final = re.compile(r"\block[\s;]+(?:add|or)[lq] +\$\$0, *(?:-?\d+)?\(%rsp\)")
_HARMLESS: Final = re.compile(r"nop|pause|yield|[lsm]fence|isb|(?:dmb|dsb) (?:sy|ld|st|ish|ishld|ishst)")
_ALIGNMENT: Final = re.compile(r"\.(?:p2align|balign|align) +[\d, ]+")
# How C asks for a choice with no branch.
_CHOICE: Final = re.compile(r"cmp \$(\d), ?\$(\d);cmov(n?e|[abgl]e?) \$(\d), ?\$0")
_CONDITIONS: Final = {"e": EQ, "ne": NE, "b": ULT, "be": ULE, "l": SLT, "le": SLE}


def read_instructions(tokens: Tokens) -> list[str]:
    """From `asm` to the end of its text."""
    at = tokens.at
    tokens.advance()
    while tokens.text in _WORDS:
        tokens.advance()
    text = _OLD_PAUSE.sub("pause", _ALIGNMENT.sub("", _COMMENT.sub("", tokens.string().lower())))
    text = _OLD_FENCE.sub("mfence", text)
    instructions = [
        " ".join(line.split()).replace("isb sy", "isb") for line in re.split("[;\n]", text) if line.strip()
    ]
    if query_in(instructions) or _CHOICE.fullmatch(";".join(instructions)):
        return instructions
    for instruction in instructions:
        if not _HARMLESS.fullmatch(instruction):
            message = f"inline asm is not supported, beyond hints and fences: '{shown(instruction)}'"
            raise tokens.error_at(at, message)
    return instructions


def lower(
    operands: Operands,
    instructions: list[str],
    constraints: list[str],
    result: LlvmType,
    types: list[LlvmType],
    args: list[list[Value]],
) -> list[Value] | None:
    """None if the constraints ask for more than that."""
    if query := query_in(instructions):
        return lower_query(operands, query, constraints, result, types, args)
    if choice := _CHOICE.fullmatch(";".join(instructions)):
        return _choose(operands, choice, constraints, result, types, args)
    emitter, void = operands.emitter, operands.types.void
    outputs = [number for number, each in enumerate(constraints) if each[0] == "=" and "*" not in each]
    inputs = [number for number, each in enumerate(constraints) if number not in outputs and each[0] != "~"]
    members = (
        [] if result is void else result.members if len(outputs) > 1 and result.kind == STRUCT else [result]
    )
    if len(inputs) != len(args) or len(members) != len(outputs):
        return None
    hidden = [[emitter.emit(OPAQUE, part.type, [part]) for part in parts] for parts in args]
    tied = {
        int(constraints[number]): at for at, number in enumerate(inputs) if is_integer(constraints[number])
    }
    parts: list[Value] = []
    for number, member in zip(outputs, members, strict=True):
        if number in tied and types[tied[number]] is member:
            parts += hidden[tied.pop(number)]
        elif number in tied or "{" in constraints[number]:  # It would read a register by name.
            return None
        else:
            parts += [emitter.fn.const(scalar, 0) for scalar in member.scalars()]
    for number, at in tied.items():  # These outputs are in memory.
        if number not in inputs or types[inputs.index(number)] is not operands.types.pointer:
            return None
        Access(operands.integers, args[inputs.index(number)][0], 1, MEMORY, 0).store(types[at], hidden[at])
    for instruction in instructions:
        operands.integers.call_primitive(f"asm.{instruction}", void, [], [])
    if "~{memory}" in constraints or any("*" in each for each in constraints):
        emitter.emit(BARRIER, VOID, [])
    return parts


def _choose(
    operands: Operands,
    choice: re.Match[str],
    constraints: list[str],
    result: LlvmType,
    types: list[LlvmType],
    args: list[list[Value]],
) -> list[Value] | None:
    """The output is tied to the last input. The syntax is AT&T's, so `cmp` names its operands backwards."""
    right, left, moved = [int(choice[group]) - 1 for group in (1, 2, 4)]  # Then the output is the last too.
    named = [each for each in constraints if each[0] != "~"]
    if (
        named not in ([output, *["r"] * (len(args) - 1), "0"] for output in ("=r", "=&r"))
        or max(right, left, moved) >= len(args)
        or not (types[left] is types[right] and types[left].name in ("i32", "i64", "ptr"))
        or not (types[moved] is types[-1] is result and result.name in ("i32", "i64", "ptr"))
    ):
        return None
    condition = choice[3].replace("a", "b").replace("g", "l")
    if condition != choice[3]:
        left, right = right, left
    holds = operands.emitter.binary(_CONDITIONS[condition], args[left][0], args[right][0])
    return operands.integers.select(holds, args[moved], args[-1])
