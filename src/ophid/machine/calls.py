"""Parameters, calls and returns, by whatever the target's calling convention says of a signature.

%r = call @f(%a, … %g)      =>      store [outgoing], %g
                                    invoke @f, %a in rdi, …
                                    %r = incoming rax
"""

from typing import Final

from ophid.ir.graph import MUST_TAIL, NO_RETURN, RETURNS_TWICE, Value
from ophid.ir.ops import ADDR, BITCAST, CALL, MEMCPY, PURE, RET, SEXT, TRUNC, ZEXT
from ophid.ir.primitives import primitive_of
from ophid.ir.signature import ARRAY, BYVAL, HALF, SIGNEXT, SRET, ZEROEXT, Param, Signature, scalar_shape
from ophid.ir.types import I1, I8, I16, I32, I64, PTR, TUPLE, VOID, Type
from ophid.machine.frame import STACK_ALIGN, StackArea
from ophid.machine.ops import INCOMING, INVOKE, RETURN, TAIL_CALL, Constraints, Site
from ophid.machine.registers import NO_PLACE
from ophid.machine.selector import Selector
from ophid.machine.stack import aligned_area

RULES: Final = ("tail_call",)


def lower_parameters(s: Selector) -> None:
    fn = s.fn
    assert fn.entry.first is not None
    s.root = fn.entry.first
    signature = _as_passed(s, fn.signature)
    passing = s.incoming = s.target.pass_arguments(signature)
    s.frame.incoming.size = passing.stack_size
    arrivals = [
        None if register == NO_PLACE else _incoming(s, signature.param_types[index], register)
        for index, register in enumerate(passing.registers)
    ]
    values: list[Value] = []
    for param in signature.params:
        for type_ in param.shape.scalars:
            value, offset = arrivals[len(values)], passing.offsets[len(values)]
            if value is None and param.attributes & BYVAL:
                value = _own_copy(s, param, s.stack_address(s.frame.incoming, offset))
            elif value is None:
                value = s.load(I8 if type_ is I1 else type_, s.stack_address(s.frame.incoming, offset), 0)
            values.append(_narrow(s, value, type_))
            if param.attributes & SRET:
                s.result_pointer = value
    hidden = len(values) - len(fn.params)
    for param_value in fn.params:
        param_value.replace_uses(values[hidden + param_value.imm])


def lower_call(s: Selector, call: Value) -> None:
    primitive = primitive_of(call)
    if primitive:
        call.replace_results(_expand(s, primitive, call.type, call.args[1:]))
        return
    if call.signature.has_quads:
        from ophid.machine.quads import pack_call

        pack_call(s, call)
        return
    target, args, shape = call.args[0], call.args[1:], call.signature.result.shape
    signature = _as_passed(s, call.signature)
    result_registers = s.target.result_registers(shape)
    buffer = None
    if result_registers is None:
        buffer = aligned_area(s, shape.size, shape.align)
        args.insert(0, buffer)

    operands, registers = _pass(s, signature, args, s.frame.outgoing)
    is_direct = target.op is ADDR and target.imm == 0
    invoke = s.fn.insert(s.root, INVOKE, VOID, operands if is_direct else [*operands, target])
    constraints = Constraints(registers, clobbers=s.target.registers.clobbered_by_calls, cuts_to=64)
    invoke.aux = Site(constraints, target.symbol if is_direct else None)
    s.frame.has_calls = True
    s.frame.is_reentered = s.frame.is_reentered or call.flags & RETURNS_TWICE != 0

    if buffer is not None:
        results = [s.load(type_, buffer, shape.offsets[index]) for index, type_ in enumerate(shape.scalars)]
    elif not result_registers:
        results = [word for _ in shape.scalars[::2] for word in _expand(s, "x87.pop", TUPLE, [])]
    else:
        results = [_incoming(s, type_, result_registers[index]) for index, type_ in enumerate(shape.scalars)]
        results = [_narrow(s, results[index], type_) for index, type_ in enumerate(shape.scalars)]
    call.replace_results(results)


def _expand(s: Selector, primitive: str, type_: Type, args: list[Value]) -> list[Value]:
    results = s.target.expand(s, primitive, type_, args)
    if results is None:
        family, _, rest = primitive.partition(".")
        what = f"the instruction '{rest}'" if family == "asm" else "x86_fp80"
        raise s.module.error(s.root.loc, f"{what} is not supported on {s.target.name}")
    return results


def lower_thread_address(s: Selector, address: Value) -> None:
    """A call that names a thread-local is the ABI's sequence that asks the dynamic linker where it is."""
    registers = s.target.result_registers(scalar_shape(PTR))
    assert registers is not None
    invoke = s.fn.insert(s.root, INVOKE, VOID, [])
    invoke.aux = Site(Constraints(clobbers=s.target.registers.clobbered_by_calls, cuts_to=64), address.symbol)
    s.frame.has_calls = True
    address.replace_uses(_incoming(s, PTR, registers[0]))


def lower_tail_call(s: Selector, end: Value) -> bool:
    """Turn a call, and the return of its result straight after, into a jump. Returns whether it did."""
    call = end.prev
    while call is not None and call.op.traits & PURE:  # Such as the projections of its result.
        call = call.prev
    if call is None or call.op is not CALL or not (call.flags & MUST_TAIL or _may_jump(s, call, end)):
        return False
    signature, target, args = _as_passed(s, call.signature), call.args[0], call.args[1:]
    is_copying = any(param.attributes & BYVAL for param in signature.params)
    if (
        is_copying
        or signature.has_quads
        or s.target.pass_arguments(signature).stack_size > s.incoming.stack_size
    ):
        raise s.module.error(call.loc, "musttail is not supported with these arguments")
    if signature is not call.signature:
        args.insert(0, s.result_pointer or s.fn.undef(PTR))
    end.drop_args()
    while end.prev is not None and end.prev is not call:
        end.prev.replace_with(s.fn.undef(end.prev.type))
    operands, registers = _pass(s, signature, args, s.frame.incoming)
    is_direct = target.op is ADDR and target.imm == 0
    if not is_direct:  # In a register that the epilogue leaves alone.
        operands.append(target)
        registers.append(
            next(each for each in s.target.registers.clobbered_by_calls if each not in registers)
        )
    jump = s.fn.insert(end, TAIL_CALL, VOID, operands)
    jump.aux = Site(Constraints(registers), target.symbol if is_direct else None)
    call.delete()
    return True


def _may_jump(s: Selector, call: Value, ret: Value) -> bool:
    if ret.op is not RET or ret.prev is not call or not s.may_tail_call or s.result_pointer is not None:
        return False
    signature, result = call.signature, s.fn.signature.result
    returns_it = ret.args == [call] and signature.result.attributes & result.attributes == result.attributes
    if not (returns_it or (not ret.args and call.type is not TUPLE)) or call.flags & NO_RETURN:
        return False
    if signature.has_quads or primitive_of(call) or s.target.pass_arguments(signature).stack_size > 0:
        return False
    return s.fn.fire("tail_call")


def lower_return(s: Selector, ret: Value) -> None:
    result = s.fn.signature.result
    registers = s.target.result_registers(result.shape)
    values: list[Value] = []
    if registers is None:
        assert s.result_pointer is not None
        for index, value in enumerate(ret.args):
            s.store(s.result_pointer, result.shape.offsets[index], value)
        registers = []
    elif not registers:
        for index in range(len(ret.args) - 2, -1, -2):
            _expand(s, "x87.push", VOID, ret.args[index : index + 2])
    else:
        values = [_widen(s, value, result) for value in ret.args]
    if s.result_pointer is not None and s.incoming.sret_register != NO_PLACE and not values:
        values, registers = [s.result_pointer], [s.incoming.sret_register]
    s.fn.insert(s.root, RETURN, VOID, values).aux = Site(Constraints(registers))


def _pass(
    s: Selector, signature: Signature, args: list[Value], stack: StackArea
) -> tuple[list[Value], list[int]]:
    """Store the arguments that go on the stack. Returns the others, and their registers."""
    passing = s.target.pass_arguments(signature)
    stack.size = max(stack.size, passing.stack_size)
    operands: list[Value] = []
    registers: list[int] = []
    index = 0
    for param in signature.params:
        for _ in param.shape.scalars:
            value, register = _widen(s, args[index], param), passing.registers[index]
            if register != NO_PLACE:
                operands.append(value)
                registers.append(register)
            elif param.attributes & BYVAL:
                copy = s.stack_address(stack, passing.offsets[index])
                s.emit(MEMCPY, VOID, [copy, value, s.fn.const(I64, param.pointee_size)])
            else:
                if param.shape.kind == ARRAY and param.shape.members[0].kind == HALF:
                    # They lie side by side.
                    value = s.emit(TRUNC, I16, [s.emit(BITCAST, I32, [value])])
                s.store(s.stack_address(stack, passing.offsets[index]), 0, value)
            index += 1
    if passing.float_count_register != NO_PLACE:
        operands.append(s.fn.const(I32, passing.floats_used))
        registers.append(passing.float_count_register)
    return operands, registers


def _as_passed(s: Selector, signature: Signature) -> Signature:
    """With a hidden first parameter if the result is too large for registers."""
    if s.target.result_registers(signature.result.shape) is not None:
        return signature
    params = [Param(scalar_shape(PTR), SRET), *signature.params]
    return Signature(Param(scalar_shape(VOID)), params, signature.variadic, signature.fixed + 1)


def _incoming(s: Selector, type_: Type, register: int) -> Value:
    return s.fn.insert(s.root, INCOMING, I8 if type_ is I1 else type_, [], register)


def _narrow(s: Selector, value: Value, type_: Type) -> Value:
    """Other compilers may leave junk above a boolean's one bit."""
    return s.emit(TRUNC, I1, [value]) if type_ is I1 else value


def _widen(s: Selector, value: Value, param: Param) -> Value:
    if not value.type.is_int or value.type.bits >= 32 or not param.attributes & (SIGNEXT | ZEROEXT):
        return value
    return s.emit(SEXT if param.attributes & SIGNEXT else ZEXT, I32, [value])


def _own_copy(s: Selector, param: Param, passed: Value) -> Value:
    """Our callers align stack arguments no further than the stack, so copy one that needs more."""
    if param.pointee_align <= STACK_ALIGN:
        return passed
    copy = aligned_area(s, param.pointee_size, param.pointee_align)
    s.emit(MEMCPY, VOID, [copy, passed, s.fn.const(I64, param.pointee_size)])
    return copy
