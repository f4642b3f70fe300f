"""`llvm.experimental.constrained.*`: floats under `#pragma STDC FENV_ACCESS ON`.

Each is the plain operation between opaque copies. So it is never folded, merged, moved or dropped, and it
rounds and raises flags by the environment of that moment.
"""

from ophid.ir.graph import Value
from ophid.ir.ops import OPAQUE, XOR
from ophid.llvm import floats
from ophid.llvm.conversions import CASTS, convert
from ophid.llvm.integers import Integers
from ophid.llvm.intrinsic_table import CONSTRAINED, Intrinsic
from ophid.llvm.intrinsics import lower
from ophid.llvm.operands import Operands
from ophid.llvm.soft_floats import power_of_two
from ophid.llvm.tokens import METADATA, shown
from ophid.llvm.types import FLOAT, INTEGER, LlvmType

Parts = list[Value]


def read_constrained(operands: Operands, result: LlvmType) -> Parts:
    """From the name of the intrinsic to the end of the call."""
    tokens, at = operands.tokens, operands.tokens.at
    token = tokens.take()
    types: list[LlvmType] = []
    args: list[Parts] = []
    notes: list[str] = []
    tokens.expect("(")
    while tokens.next_item(")", not types and not notes):
        if not tokens.accept("metadata"):
            types.append(operands.types.read_value_type())
            operands.unit.attributes.read_for_value()
            args.append(_hidden(operands, operands.parts(types[-1])))
        elif tokens.kind == METADATA:
            notes.append(tokens.take().strip('!"'))
        else:
            raise tokens.expected("a metadata string")
    operands.unit.attributes.read_for_function()
    parts = None
    # Rounding to a `half` is spelled out for the default mode.
    if (
        types
        and notes
        and all(each.kind == INTEGER or (each.kind == FLOAT and each.bits > 16) for each in [result, *types])
    ):
        parts = _plainly(operands, Intrinsic(token.removeprefix(CONSTRAINED)), notes[0], result, types, args)
    if parts is None:
        raise tokens.error_at(at, f"the intrinsic {shown(token)} is not supported")
    return _hidden(operands, parts)


def _hidden(operands: Operands, parts: Parts) -> Parts:
    return [operands.emitter.emit(OPAQUE, part.type, [part]) for part in parts]


def _plainly(
    operands: Operands,
    plain: Intrinsic,
    test: str,
    result: LlvmType,
    types: list[LlvmType],
    args: list[Parts],
) -> Parts | None:
    ints, name, type_ = operands.integers, plain.name, types[0]
    if name in CASTS and len(args) == 1:
        if name == "fptoui" and type_.kind == FLOAT and result is ints.types.integer(64):
            return _to_unsigned(ints, type_, args[0])
        return convert(ints, name, args[0], type_, result)
    if type_.kind == FLOAT and types == [type_, type_]:
        if name in floats.FLOAT_ARITHMETIC and result is type_:
            return floats.compute(ints, name, type_, *args)
        if name in ("fcmp", "fcmps") and test in floats.FLOAT_TESTS and result is ints.types.boolean:
            return [floats.compare(ints, test, type_, *args)]
    return (
        lower(operands, name, result, types, args, 1)
        if type_.kind == FLOAT and plain.takes(result, types, args)
        else None
    )


def _to_unsigned(ints: Integers, type_: LlvmType, a: Parts) -> Parts:
    """The usual way tries two conversions, and the wrong one would raise a flag."""
    top = power_of_two(ints, type_, 63)
    is_great = floats.compare(ints, "oge", type_, a, top)
    zero = [ints.emitter.fn.const(part.type, 0) for part in a]
    rest = floats.compute(ints, "fsub", type_, a, ints.select(is_great, top, zero))
    sign = ints.select(is_great, ints.const(64, 1 << 63), ints.const(64, 0))
    return ints.binary(XOR, 64, ints.from_float(rest, type_, 64, True), sign)
