"""The values of an `ophid.Builder`: their types, their operators, and where each may be used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NoReturn, final

from ophid.errors import plain_error
from ophid.ir import graph, ops
from ophid.ir.emitter import Emitter
from ophid.ir.ops import COMPARES, Op
from ophid.ir.symbols import Symbol
from ophid.ir.types import F32, F64, I1, I8, I16, I32, I64, PTR, Type

TYPES: Final = {
    "bool": I1,
    **{f"{sign}{type_.bits}": type_ for sign in "iu" for type_ in (I8, I16, I32, I64)},
    "f32": F32,
    "f64": F64,
    "ptr": PTR,
}

# The operation for each kind of type, by the first letter of its name: bool, i…, u…, f… and ptr.
_OPERATORS: Final[dict[str, dict[str, Op]]] = {
    "+": {"i": ops.ADD, "u": ops.ADD, "f": ops.FADD},
    "-": {"i": ops.SUB, "u": ops.SUB, "f": ops.FSUB},
    "*": {"i": ops.MUL, "u": ops.MUL, "f": ops.FMUL},
    "/": {"i": ops.SDIV, "u": ops.UDIV, "f": ops.FDIV},
    "%": {"i": ops.SREM, "u": ops.UREM},
    "&": dict.fromkeys("biu", ops.AND),
    "|": dict.fromkeys("biu", ops.OR),
    "^": dict.fromkeys("biu", ops.XOR),
    "<<": {"i": ops.SHL, "u": ops.SHL},
    ">>": {"i": ops.ASHR, "u": ops.LSHR},
    "==": {**dict.fromkeys("biup", ops.EQ), "f": ops.FOEQ},
    "!=": {**dict.fromkeys("biup", ops.NE), "f": ops.FUNE},
    "<": {"i": ops.SLT, "u": ops.ULT, "p": ops.ULT, "f": ops.FOLT},
    "<=": {"i": ops.SLE, "u": ops.ULE, "p": ops.ULE, "f": ops.FOLE},
    ">": {"i": ops.SGT, "u": ops.UGT, "p": ops.UGT, "f": ops.FOGT},
    ">=": {"i": ops.SGE, "u": ops.UGE, "p": ops.UGE, "f": ops.FOGE},
    "checked +": {"i": ops.SADD_CHECKED, "u": ops.UADD_CHECKED},
    "checked -": {"i": ops.SSUB_CHECKED, "u": ops.USUB_CHECKED},
    "checked *": {"i": ops.SMUL_CHECKED, "u": ops.UMUL_CHECKED},
}


def ir_type(name: object) -> Type:
    if not isinstance(name, str) or name not in TYPES:
        raise plain_error(f"{name!r} is not a type: the types are {', '.join(TYPES)}")
    return TYPES[name]


def operation(operator: str, type_: str) -> Op:
    op = _OPERATORS.get(operator, {}).get(type_[0])
    if op is None:
        raise plain_error(f"there is no `{operator}` for {type_}")
    return op


def check_number(number: object, type_: str) -> int | float:
    """A Python number that `type_` can hold."""
    held = ir_type(type_)
    if isinstance(number, float) and held.is_float:
        return number
    if not isinstance(number, int):
        raise plain_error(f"expected {type_}, not Python's {type(number).__name__}")
    bits = 1024 if held.is_float else held.bits
    least = -(1 << bits - 1) if type_[0] in "if" else 0
    if not least <= number < least + (1 << bits):
        shown = number if number.bit_length() <= 128 else "this integer"
        raise plain_error(f"{shown} does not fit {type_}")
    return float(number) if held.is_float else int(number)


@final
class Scope:
    """The body of one `with`. What is made inside is usable only there, so it dominates its uses."""

    def __init__(self) -> None:
        self.is_open = True


@final
class Cursor:
    """Where a builder's next instruction goes."""

    def __init__(self) -> None:
        self.emitter: Emitter | None = None
        self.scope = Scope()
        self.unentered = ""  # A method that was called for a `with`, which has not begun.

    def check_entered(self) -> None:
        method, self.unentered = self.unentered, ""
        if method:
            raise plain_error(f"{method}() does nothing unless it follows `with`")

    @property
    def out(self) -> Emitter:
        self.check_entered()
        if self.emitter is None:
            raise plain_error("code must be built inside `with builder.define(function)`")
        return self.emitter

    def read(self, operand: object, type_: str) -> graph.Value:
        if isinstance(operand, Value):
            if operand._cursor is not self:
                raise plain_error("this value belongs to another Builder")
            if operand.type != type_:
                raise plain_error(f"expected {type_}, not {operand.type}: convert it with .to('{type_}')")
            return operand._read()
        number, fn = check_number(operand, type_), self.out.fn
        if isinstance(number, float):
            return fn.float_const(TYPES[type_], number)
        return fn.const(TYPES[type_], number)

    def typed(self, *operands: object) -> str:
        """The type of the first operand that has one, which Python's numbers then take."""
        for operand in operands:
            if isinstance(operand, Value):
                return operand.type
        shown = " and ".join(f"Python's {type(operand).__name__}" for operand in operands)
        raise plain_error(f"{shown}: no type can be told from that; use builder.const(type, number)")


def _forward(operator: str) -> Callable[[Value, object], Value]:
    return lambda left, right: _apply(left._cursor, operator, left, right)


def _reflected(operator: str) -> Callable[[Value, object], Value]:
    return lambda right, left: _apply(right._cursor, operator, left, right)


def _in_place(operator: str) -> Callable[[Variable, object], Variable]:
    def update(variable: Variable, right: object) -> Variable:
        variable.set(_apply(variable._cursor, operator, variable, right))
        return variable

    return update


class Value:
    """Something that the compiled code will compute. Python's operators on it build instructions."""

    def __init__(self, cursor: Cursor, type_: str, source: graph.Value | Symbol | int | float) -> None:
        self.type = type_
        self._cursor = cursor
        self._source = source
        self._scope = cursor.scope

    def to(self, type: str) -> Value:
        """Convert as a cast does in C."""
        ir_type(type)
        if type == "bool" and self.type != "bool":
            return self != 0
        return Value(self._cursor, type, _convert(self._cursor.out, self._read(), self.type, type))

    def _read(self) -> graph.Value:
        source = self._source
        if isinstance(source, Symbol):
            return self._cursor.out.fn.address(source)
        if not isinstance(source, graph.Value):
            return self._cursor.read(source, self.type)
        if not self._scope.is_open:
            raise plain_error(
                "this value was made in a `with` block that has ended: "
                "set a variable that was made before the block"
            )
        return source

    __add__, __radd__ = _forward("+"), _reflected("+")
    __sub__, __rsub__ = _forward("-"), _reflected("-")
    __mul__, __rmul__ = _forward("*"), _reflected("*")
    __truediv__, __rtruediv__ = _forward("/"), _reflected("/")
    __mod__, __rmod__ = _forward("%"), _reflected("%")
    __and__, __rand__ = _forward("&"), _reflected("&")
    __or__, __ror__ = _forward("|"), _reflected("|")
    __xor__, __rxor__ = _forward("^"), _reflected("^")
    __lshift__, __rlshift__ = _forward("<<"), _reflected("<<")
    __rshift__, __rrshift__ = _forward(">>"), _reflected(">>")
    __lt__, __le__, __gt__, __ge__ = _forward("<"), _forward("<="), _forward(">"), _forward(">=")
    __eq__, __ne__ = _forward("=="), _forward("!=")  # type: ignore[assignment]

    def __neg__(self) -> Value:
        if self.type[0] != "f":
            return 0 - self
        return Value(
            self._cursor, self.type, self._cursor.out.pure(ops.FNEG, TYPES[self.type], [self._read()])
        )

    def __invert__(self) -> Value:
        return self ^ (-1 if self.type[0] == "i" else (1 << TYPES[self.type].bits) - 1)

    def __floordiv__(self, other: object) -> NoReturn:
        raise plain_error("there is no `//`: on integers `/` rounds toward zero, as in C")

    __rfloordiv__ = __floordiv__

    def __bool__(self) -> NoReturn:
        raise plain_error(
            "Python cannot test a value that is not computed yet: "
            "use `with builder.if_(...)`, and `&`, `|` and `~` for `and`, `or` and `not`"
        )

    def __repr__(self) -> str:
        return f"<ophid {type(self).__name__.lower()} of type {self.type}>"


@final
class Variable(Value):
    """A mutable local. Each use reads it afresh. It is a stack slot until its function is complete."""

    def get(self) -> Value:
        """What it holds now, whatever is set later."""
        return Value(self._cursor, self.type, self._read())

    def set(self, value: object) -> None:
        """Give it a new value. Python's `=` would only rebind the name."""
        self._cursor.out.store(super()._read(), self._cursor.read(value, self.type), 1)

    def _read(self) -> graph.Value:
        return self._cursor.out.load(TYPES[self.type], super()._read(), 1)

    # Without these, `x += 1` would rebind Python's name and leave the variable as it was.
    __iadd__, __isub__, __imul__ = _in_place("+"), _in_place("-"), _in_place("*")
    __itruediv__, __imod__ = _in_place("/"), _in_place("%")
    __iand__, __ior__, __ixor__ = _in_place("&"), _in_place("|"), _in_place("^")
    __ilshift__, __irshift__ = _in_place("<<"), _in_place(">>")


def _apply(cursor: Cursor, operator: str, left: object, right: object) -> Value:
    out, type_ = cursor.out, cursor.typed(left, right)
    if isinstance(left, Value) and type_ == "ptr" and operator in ("+", "-"):
        return _move_pointer(cursor, operator, left, right)
    op = operation(operator, type_)
    a, b = cursor.read(left, type_), cursor.read(right, type_)
    if operator in ("<<", ">>"):  # No count gives poison.
        b = out.binary(ops.AND, b, out.fn.const(b.type, b.type.bits - 1))
    return Value(cursor, "bool" if op.traits & COMPARES else type_, out.binary(op, a, b))


def _move_pointer(cursor: Cursor, operator: str, pointer: Value, other: object) -> Value:
    if isinstance(other, Value) and other.type == "ptr" and operator == "-":
        return pointer.to("i64") - other.to("i64")
    if isinstance(other, Value) and other.type[0] not in "iu":
        raise plain_error(f"a pointer moves by an integer count of bytes, not by {other.type}")
    count = other.to("i64") if isinstance(other, Value) else Value(cursor, "i64", check_number(other, "i64"))
    offset = cursor.read(count if operator == "+" else -count, "i64")
    return Value(cursor, "ptr", cursor.out.pure(ops.PTRADD, PTR, [pointer._read(), offset]))


def _convert(out: Emitter, value: graph.Value, source: str, result: str) -> graph.Value:
    old, new = value.type, TYPES[result]
    if old is new:
        return value
    if old is PTR and new.is_int:
        return _convert(out, out.pure(ops.PTRTOINT, I64, [value]), "u64", result)
    if old.is_int and new is PTR:
        return out.pure(ops.INTTOPTR, PTR, [_convert(out, value, source, "u64")])
    if old is PTR or new is PTR:
        raise plain_error(f"there is no conversion from {source} to {result}")
    if old.is_float and new.is_int:  # Out of range it is some number, and not poison.
        return out.pure(
            ops.FREEZE, new, [out.pure(ops.FPTOSI if result[0] == "i" else ops.FPTOUI, new, [value])]
        )
    if old.is_float:
        op = ops.FPEXT if new is F64 else ops.FPTRUNC
    elif new.is_float:
        op = ops.SITOFP if source[0] == "i" else ops.UITOFP
    else:
        op = ops.TRUNC if new.bits < old.bits else ops.SEXT if source[0] == "i" else ops.ZEXT
    return out.pure(op, new, [value])
