"""A small struct crosses a call packed in one register. Once the call is inlined, unpack it for good."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.bits import align_at
from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import CONST, LOAD, PHI, PURE, TRUNC
from ophid.ir.types import F32, I64, PTR, REF, Type
from ophid.opt.packing import build, field

RULES: Final = ("forward_field", "split_load", "split_phi")
MAX_STEPS: Final = 16  # Of one search for a field's source.
MAX_WEB_INPUTS: Final = 64


def forward_fields(fn: Function) -> None:
    """A field taken out of a packed value is the one that was put in. A phi or load of one is split.

    %both = or (zext %x), (shl (zext %y), 32)    =>    ret %y
    ret (trunc (lshr %both, 32))
    """
    narrowed: dict[int, Value] = {}
    for trunc in fn.find(TRUNC):
        if trunc.op is TRUNC and trunc.type.bits >= 8:  # Unless it has gone meanwhile.
            _forward(fn, trunc, narrowed)


def _forward(fn: Function, trunc: Value, narrowed: dict[int, Value]) -> None:
    source = _trace(trunc.args[0], 0, trunc.type.bits)
    if source.is_whole:
        if fn.fire("forward_field"):
            trunc.replace_with(field(fn, trunc, source.value, 0, trunc.type))
    elif source.value.op is PHI and (source.key in narrowed or _split_web(fn, source, narrowed)):
        trunc.replace_with(field(fn, trunc, narrowed[source.key], 0, trunc.type))
    elif _is_loaded_float(source, trunc) and fn.fire("split_load"):
        trunc.replace_with(field(fn, trunc, _load_float(fn, source), 0, trunc.type))


@final
class _Bits:
    """`count` bits of `value`, from `shift` up."""

    def __init__(self, value: Value, shift: int, count: int) -> None:
        self.value = value
        self.shift = shift
        self.count = count
        self.is_whole = count == value.type.bits
        self.key = (value.id * 64 + shift) * 64 + count


def _trace(value: Value, shift: int, count: int) -> _Bits:
    """The earliest value that holds the same bits."""
    for _ in range(MAX_STEPS):
        op, args = value.op, value.args
        if not op.traits & PURE or not args or args[0].type is REF or value.type.bits == count:
            break
        number = args[1].imm if len(args) == 2 and args[1].op is CONST else -1
        if op is ops.BITCAST or op is ops.PTRTOINT or op is ops.INTTOPTR or op is TRUNC or op is ops.ZEXT:
            if shift + count > args[0].type.bits:
                break
        elif op is ops.LSHR and 0 <= number <= value.type.bits - shift - count:
            shift += number
        elif op is ops.SHL and 0 <= number <= shift:
            shift -= number
        elif op is ops.OR and _is_zero(args[0], shift, count, MAX_STEPS // 2):
            value = args[1]
            continue
        elif op is ops.AND and args[1].op is CONST:
            if ~number >> shift & (1 << count) - 1 != 0:
                break
        elif op is not ops.OR or not _is_zero(args[1], shift, count, MAX_STEPS // 2):
            break
        value = args[0]
    if value.op is ops.BITCAST and value.args[0].type.is_float:
        value = value.args[0]
    return _Bits(value, shift, count)


def _is_zero(value: Value, shift: int, count: int, depth: int) -> bool:
    op, args = value.op, value.args
    if op is CONST:
        return value.imm >> shift & (1 << count) - 1 == 0
    if op is ops.ZEXT:
        return shift >= args[0].type.bits
    if op is ops.LSHR:
        return args[1].op is CONST and shift + args[1].imm >= value.type.bits
    if depth == 0:
        return False
    if op is ops.OR:
        return _is_zero(args[1], shift, count, depth - 1) and _is_zero(args[0], shift, count, depth - 1)
    if op is ops.AND:
        return _is_zero(args[1], shift, count, 0)
    if op is ops.SHL and args[1].op is CONST and args[1].imm >= 0:
        distance = args[1].imm
        if shift < distance:
            return shift + count <= distance
        return _is_zero(args[0], shift - distance, count, depth - 1)
    return False


def _is_loaded_float(source: _Bits, trunc: Value) -> bool:
    """Unpacking one takes a round trip through the integer registers, which is slower than a second load."""
    if source.value.op is not LOAD or source.value.flags & VOLATILE or source.shift % 8 != 0:
        return False
    return len(trunc.users) > 0 and all(user.op is ops.BITCAST for user in trunc.users)


def _load_float(fn: Function, source: _Bits) -> Value:
    whole, offset = source.value, source.shift // 8
    address = build(fn, whole, ops.PTRADD, PTR, [whole.args[0], fn.const(I64, offset)])
    load = fn.insert(whole, LOAD, F32, [address])
    load.align = align_at(whole.align, offset)
    load.effects = whole.effects
    return load


def _split_web(fn: Function, start: _Bits, narrowed: dict[int, Value]) -> bool:
    """Give the field phis of its own, if some input is packed from it and none is arithmetic on the whole."""
    web, keys = [start], {start.key}
    inputs: list[_Bits] = []
    type_: Type | None = None
    at = 0
    while at < len(web):
        member = web[at]
        at += 1
        if len(inputs) + len(member.value.args) > MAX_WEB_INPUTS:
            return False
        for arg in member.value.args:
            bits = _trace(arg, member.shift, member.count)
            inputs.append(bits)
            if bits.is_whole:
                type_ = bits.value.type if type_ is None or type_.is_int else type_
            elif bits.value.op is PHI and bits.key not in keys and bits.key not in narrowed:
                keys.add(bits.key)
                web.append(bits)
            elif bits.value.op.traits & PURE and bits.value.op is not ops.PROJ:
                return False
    if type_ is None or not fn.fire("split_phi"):
        return False
    for member in web:
        narrowed[member.key] = fn.new_phi(member.value.block, type_, member.value.loc)
    inputs.reverse()
    for member in web:
        for edge in member.value.block.preds:
            bits = inputs.pop()
            known = narrowed.get(bits.key)
            source, shift = (bits.value, bits.shift) if known is None else (known, 0)
            narrowed[member.key].add_arg(field(fn, edge.source.terminator, source, shift, type_))
    return True
