"""Integer functions that loop, out of line."""

from typing import Final

from ophid.ir import ops
from ophid.ir.effects import NO_EFFECTS
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Value
from ophid.ir.module import Module
from ophid.ir.types import I64, PTR
from ophid.python.cpython import api
from ophid.python.cpython.native import Routines, begin_routine, fork, join, merge
from ophid.python.paths import raw

OVERFLOWED: Final = -(2**63)
MAX_MODULUS: Final = 2**32  # Its residues multiply within 64 bits.


def power(e: Emitter, base: Value, exponent: Value) -> Value:
    """`OVERFLOWED` if it does not fit. The exponent is not negative."""
    return _call(e, "power", [base, exponent])


def modular_power(e: Emitter, base: Value, exponent: Value, modulus: Value) -> Value:
    """All are unsigned."""
    return _call(e, "modular_power", [base, exponent, modulus])


def gcd(e: Emitter, one: Value, other: Value) -> Value:
    """All are unsigned."""
    return _call(e, "gcd", [one, other])


def _call(e: Emitter, name: str, args: list[Value]) -> Value:
    return api.call_pointer(e, e.fn.const(PTR, _ROUTINES.address(name)), I64, args, NO_EFFECTS)


def _define(module: Module) -> None:
    _define_power(begin_routine(module, "power", I64, [I64, I64]))
    _define_modular_power(begin_routine(module, "modular_power", I64, [I64, I64, I64]))
    _define_gcd(begin_routine(module, "gcd", I64, [I64, I64]))


def _begin_loop(e: Emitter, inputs: list[Value]) -> Block:
    join(e, [e.block])
    for value in inputs:
        merge(e, [value])
    return e.block


def _repeat(e: Emitter, header: Block, inputs: list[Value]) -> None:
    e.jump(header)
    for index, phi in enumerate(header.phis):
        phi.add_arg(inputs[index])


def _return_unless(e: Emitter, condition: Value, result: Value) -> None:
    done = fork(e, condition)
    rest = e.block
    e.enter(done)
    e.ret([result])
    e.enter(rest)


def _factor(e: Emitter, base: Value, exponent: Value) -> Value:
    is_odd = raw.with_int(e, ops.NE, raw.with_int(e, ops.AND, exponent, 1), 0)
    return raw.select(e, is_odd, base, raw.word(e, 1))


def _define_power(e: Emitter) -> None:
    header = _begin_loop(e, [*e.fn.params, raw.word(e, 1)])
    base, exponent, product = header.phis
    product, fits = raw.checked(e, ops.SMUL_CHECKED, product, _factor(e, base, exponent))
    _return_unless(e, fits, raw.word(e, OVERFLOWED))
    _return_unless(e, raw.with_int(e, ops.UGT, exponent, 1), product)
    square, fits = raw.checked(e, ops.SMUL_CHECKED, base, base)
    _return_unless(e, fits, raw.word(e, OVERFLOWED))
    _repeat(e, header, [square, raw.with_int(e, ops.LSHR, exponent, 1), product])


def _define_modular_power(e: Emitter) -> None:
    base, exponent, modulus = e.fn.params
    header = _begin_loop(e, [e.binary(ops.UREM, base, modulus), exponent, raw.word(e, 1)])
    base, exponent, product = header.phis
    product = e.binary(ops.UREM, e.binary(ops.MUL, product, _factor(e, base, exponent)), modulus)
    _return_unless(e, raw.with_int(e, ops.UGT, exponent, 1), product)
    square = e.binary(ops.UREM, e.binary(ops.MUL, base, base), modulus)
    _repeat(e, header, [square, raw.with_int(e, ops.LSHR, exponent, 1), product])


def _define_gcd(e: Emitter) -> None:
    header = _begin_loop(e, e.fn.params)
    one, other = header.phis
    _return_unless(e, raw.with_int(e, ops.NE, other, 0), one)
    _repeat(e, header, [other, e.binary(ops.UREM, one, other)])


_ROUTINES: Final = Routines("integers", _define)
