"""Inline assembly that needs no assembler: none at all, or hints and fences that name no register.

Such a statement only hides things from the optimiser. Each of its outputs is the input that is tied to it.
"""

import re
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import BARRIER, OPAQUE
from ophid.ir.types import VOID
from ophid.llvm.cpu_queries import lower_query, query_in
from ophid.llvm.operands import Operands
from ophid.llvm.tokens import Tokens, is_integer, shown
from ophid.llvm.types import STRUCT, LlvmType

_WORDS: Final = ("sideeffect", "alignstack", "inteldialect")
_COMMENT: Final = re.compile(r"/\*.*?\*/|(?:#|//)[^\n]*", re.DOTALL)
_OLD_PAUSE: Final = re.compile(r"\brep[\s;]+nop\b")
_HARMLESS: Final = re.compile(r"nop|pause|yield|[lsm]fence|isb|(?:dmb|dsb) (?:sy|ld|st|ish|ishld|ishst)")


def read_instructions(tokens: Tokens) -> list[str]:
    """From `asm` to the end of its text."""
    at = tokens.at
    tokens.advance()
    while tokens.text in _WORDS:
        tokens.advance()
    text = _OLD_PAUSE.sub("pause", _COMMENT.sub("", tokens.string().lower()))
    instructions = [
        " ".join(line.split()).replace("isb sy", "isb") for line in re.split("[;\n]", text) if line.strip()
    ]
    for instruction in [] if query_in(instructions) else instructions:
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
    emitter, void = operands.emitter, operands.types.void
    outputs = [number for number, each in enumerate(constraints) if each[0] == "=" and "*" not in each]
    inputs = [each for number, each in enumerate(constraints) if number not in outputs and each[0] != "~"]
    members = (
        [] if result is void else result.members if len(outputs) > 1 and result.kind == STRUCT else [result]
    )
    tied = {int(each): index for index, each in enumerate(inputs) if is_integer(each)}
    if (
        len(inputs) != len(args)
        or sorted(tied) != outputs
        or [types[tied[number]] for number in outputs] != members
        or any("{" in each for each in constraints if each[0] != "~")
    ):
        return None
    hidden = [[emitter.emit(OPAQUE, part.type, [part]) for part in parts] for parts in args]
    for instruction in instructions:
        operands.integers.call_primitive(f"asm.{instruction}", void, [], [])
    if "~{memory}" in constraints or any("*" in each for each in inputs):
        emitter.emit(BARRIER, VOID, [])
    return [part for number in outputs for part in hidden[tied[number]]]
