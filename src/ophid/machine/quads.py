"""At a call, the two words of an `fp128` or a vector become the one register that carries them.

%r = call @f(%low, %high)      =>      %v = call @f(pair(%low, %high))
%a = proj %r, 0                        %a = lane %v, 0
"""

from itertools import pairwise

from ophid.ir.graph import Value
from ophid.ir.ops import CALL, LANE, PAIR, PARAM, PROJ, RET
from ophid.ir.signature import QUAD, Param, Shape, Signature, scalar_shape
from ophid.ir.types import I64, TUPLE, V128, Type
from ophid.machine.selector import Selector


def pack_own_quads(s: Selector) -> None:
    """Those of the function's parameters and its result."""
    fn = s.fn
    old, fn.signature = fn.params, _packed_signature(fn.signature)
    fn.params = [fn.new_value(PARAM, type_, [], n) for n, type_ in enumerate(fn.signature.param_types)]
    assert fn.entry.first is not None
    s.root = fn.entry.first
    for param in fn.params:
        param.block = fn.entry
    for param, word in zip(old, _unpack(s, fn.params), strict=True):
        param.replace_uses(word)
    for block in fn.blocks:
        s.root = ret = block.terminator
        if ret.op is RET:
            results = _pack(s, fn.signature.result_types, ret.args)
            ret.drop_args()
            for result in results:
                ret.add_arg(result)


def pack_call(s: Selector, call: Value) -> None:
    """Build the call that replaces this one."""
    fn, signature = s.fn, _packed_signature(call.signature)
    args = _pack(s, signature.param_types, call.args[1:])
    new = fn.insert(call, CALL, signature.call_type, [call.args[0], *args])
    new.aux, new.flags, new.effects = signature, call.flags, call.effects
    if call.type is not TUPLE:
        call.replace_uses(new)
        return
    results = [new]
    if new.type is TUPLE:
        results = [fn.insert(call, PROJ, type_, [new], n) for n, type_ in enumerate(signature.result_types)]
    words = _unpack(s, results)
    call.replace_results(words)
    for low, high in pairwise(words):  # A result that is passed on stays whole.
        for user in low.users.copy():
            if user.op is PAIR and user.args == [low, high] and low.op is LANE and low.imm == 0:
                user.replace_uses(low.args[0])


def _packed_signature(signature: Signature) -> Signature:
    params = [_packed_param(param) for param in signature.params]
    return Signature(_packed_param(signature.result), params, signature.variadic, signature.fixed)


def _packed_param(param: Param) -> Param:
    if not param.shape.has_quads:
        return param
    packed = Param(_packed_shape(param.shape))
    packed.stack_align = param.stack_align
    return packed


def _packed_shape(shape: Shape) -> Shape:
    if shape.kind == QUAD:
        return scalar_shape(V128)
    if not shape.has_quads:
        return shape
    packed = Shape(shape.kind, [], [], shape.size, shape.align)
    packed.members = [_packed_shape(member) for member in shape.members]
    packed.scalars = [scalar for member in packed.members for scalar in member.scalars]
    first = 0
    for scalar in packed.scalars:
        packed.offsets.append(shape.offsets[first])
        first += 2 if scalar is V128 else 1
    return packed


def _pack(s: Selector, types: list[Type], words: list[Value]) -> list[Value]:
    rest = iter(words)
    return [
        s.fn.insert(s.root, PAIR, V128, [next(rest), next(rest)]) if each is V128 else next(rest)
        for each in types
    ]


def _unpack(s: Selector, values: list[Value]) -> list[Value]:
    words = []
    for value in values:
        words += (
            [s.fn.insert(s.root, LANE, I64, [value], n) for n in (0, 1)] if value.type is V128 else [value]
        )
    return words
