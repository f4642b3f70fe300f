"""A dump for people who work on ophid. It shows any opcode, and a function that is broken."""

from typing import Final

from ophid.ir.bits import float_value, unsigned
from ophid.ir.effects import Effects
from ophid.ir.function import Function
from ophid.ir.graph import EXACT, HAS_IMM, INBOUNDS, NSW, NUW, VOLATILE, Block, Edge, Value
from ophid.ir.ops import ADDR, CALL, CONST, PHI, PROJ, SWITCH, UNDEF
from ophid.ir.types import I1, VOID

_FLAG_NAMES: Final = (
    (NSW, "nsw"),
    (NUW, "nuw"),
    (EXACT, "exact"),
    (INBOUNDS, "inbounds"),
    (VOLATILE, "volatile"),
)


def show(fn: Function) -> str:
    """Values and blocks go by the numbers that they keep for life; source names follow as comments."""
    params = ", ".join([f"{param}: {param.type}{_PLAIN.place(param.place)}" for param in fn.params])
    results = ", ".join([type_.name for type_ in fn.signature.result_types])
    lines = [f"function @{fn.name}({params})" + (f" -> {results}" if results else "")]
    for block in fn.blocks:
        lines.append(_heading(block))
        for value in block.phis + block.instructions():
            lines.append("  " + _PLAIN.instruction(value))
    return "\n".join(lines) + "\n"


class Printer:
    """The viewer spells some of these parts in its own way."""

    def instruction(self, value: Value) -> str:
        words = [] if value.type is VOID else [f"{self.name(value)}: {value.type}{self.place(value.place)} ="]
        words.append(f"{value.op.name}.{value.width}" if value.width else value.op.name)
        words += [name for flag, name in _FLAG_NAMES if value.flags & flag]
        words.append(", ".join(self._operands(value)))
        if value is value.block.last and value.block.succs:
            words.append("-> " + ", ".join([_target(edge) for edge in value.block.succs]))
        if value.effects is not value.op.effects:
            words.append(self.words(_effects(value.effects)))
        if value.name:
            words.append(f" ; {self.words(value.name)}")
        return " ".join([word for word in words if word])

    def _operands(self, value: Value) -> list[str]:
        operands = [self.operand(arg) for arg in value.args]
        for index, place in enumerate(value.places):
            if index < len(value.args):
                operands[index] += self.place(place)
            else:
                operands.append(self.place(place))
        if value.op is PHI:
            for index, edge in enumerate(value.block.preds[: len(operands)]):
                operands[index] = f"[{operands[index]}, {edge.source}]"
        if self.shows_number(value):
            operands.append(f"#{value.imm}")
        if isinstance(value.aux, Value):
            operands.append(self.operand(value.aux))
        elif value.aux is not None and value.op is not CALL:
            operands.append(self.words(value.aux))
        if value.cond != 0:
            operands.append(f"cond {value.cond}")
        if value.align > 1:
            operands.append(f"align {value.align}")
        return [operand for operand in operands if operand]

    def shows_number(self, value: Value) -> bool:
        return value.imm != 0 or value.flags & HAS_IMM != 0 or value.op is PROJ

    def operand(self, value: Value) -> str:
        if value.op is CONST:
            if value.type.is_vector:
                return hex(unsigned(value.imm, value.type.bits))
            if value.type is I1:
                return "true" if value.imm else "false"
            return repr(float_value(value.imm, value.type)) if value.type.is_float else str(value.imm)
        if value.op is ADDR:
            return self.words(value.symbol) + (f"{value.imm:+}" if value.imm else "")
        return "undef" if value.op is UNDEF else self.words(value) if value.is_constant else self.name(value)

    def name(self, value: Value) -> str:
        return repr(value)

    def words(self, thing: object) -> str:
        return str(thing)

    def place(self, place: int) -> str:
        return f"{{{place}}}" if place >= 0 else ""


_PLAIN: Final = Printer()


def show_instruction(value: Value) -> str:
    return _PLAIN.instruction(value)


def _heading(block: Block) -> str:
    sources = "from " + " ".join([repr(edge.source) for edge in block.preds]) if block.preds else ""
    comment = ", ".join([part for part in (block.name, sources) if part])
    return f"{block}:  ; {comment}" if comment else f"{block}:"


def _target(edge: Edge) -> str:
    is_case = edge.source.terminator.op is SWITCH and edge is not edge.source.succs[0]
    text = f"{edge.case}: {edge.target}" if is_case else repr(edge.target)
    return text if edge.weight == 1 else f"{text} (weight {edge.weight})"


def _effects(effects: Effects) -> str:
    parts = [f"reads {heap}" for heap in effects.reads] + [f"writes {heap}" for heap in effects.writes]
    return f"({', '.join(parts) or 'no effects'})"
