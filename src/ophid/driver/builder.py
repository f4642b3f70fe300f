"""`ophid.Builder`: modules from Python, with variables and `with` blocks in place of phis and labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Final, TypeVar, final

from ophid.driver.api import Module
from ophid.driver.builder_values import (
    TYPES,
    Cursor,
    Scope,
    Value,
    Variable,
    check_number,
    ir_type,
    operation,
)
from ophid.errors import plain_error
from ophid.ir import function, graph, module, ops, symbols
from ophid.ir.cfg import drop_blocks, remove_unreachable
from ophid.ir.emitter import Emitter
from ophid.ir.graph import Block, Edge
from ophid.ir.signature import SIGNEXT, ZEROEXT, Param, Signature, scalar_shape
from ophid.ir.types import I1, TUPLE, VOID
from ophid.ir.variables import promote
from ophid.ir.verifier import verify

ALIGNMENT: Final = 16  # Of all memory, as with `malloc`.
LARGEST_SIZE: Final = 2**31 - 1

Yielded = TypeVar("Yielded")


@final
class Function(Value):
    """Calling it builds a call. As a value it is the function's address."""

    def __init__(self, builder: Builder, fn: function.Function, params: list[str], result: str) -> None:
        super().__init__(builder._cursor, "ptr", fn)
        self._builder = builder
        self._fn = fn
        self._params = params
        self._result = result

    def __call__(self, *args: object) -> Value | None:
        fixed, variadic = len(self._params), self._fn.signature.variadic
        if len(args) < fixed or (len(args) > fixed and not variadic):
            least = "at least " if variadic else ""
            raise plain_error(f"'{self._fn.name}' takes {least}{fixed} arguments, not {len(args)}")
        extras = [self._builder._promoted(arg) for arg in args[fixed:]]
        types = self._params + [extra.type for extra in extras]
        signature = _signature(types, self._result, False, variadic, fixed)
        return self._builder._call(self, signature, [*args[:fixed], *extras], types, self._result)


@final
class Builder:
    """Builds a `Module` from mutable variables, Python's operators, and `with` blocks for control flow.

        b = ophid.Builder()
        with b.define(b.function("larger", ["i64", "i64"], "i64")) as (x, y):
            with b.if_(x < y):
                x.set(y)
            b.return_(x)
        assert ophid.compile(b.finish()).larger(3, 4) == 4

    The types are "bool", "i8" to "i64", "u8" to "u64", "f32", "f64" and "ptr". Misuse raises `ophid.Error`
    from the call that commits it.
    """

    __module__ = "ophid"

    def __init__(self) -> None:
        self._module: module.Module | None = module.Module("<builder>")
        self._cursor = Cursor()
        self._strings: dict[bytes, Value] = {}
        # Of the function being defined:
        self._result = "void"
        self._slots: list[graph.Value] = []
        self._loops: list[tuple[Block, Block]] = []  # Where `continue_` and `break_` go.
        self._skip: Edge | None = None  # The way around the last `if_`, which `else_` takes over.

    def finish(self) -> Module:
        """The module. The builder can do no more."""
        built = self._unfinished()
        if self._cursor.emitter is not None:
            raise plain_error("finish() cannot be called inside `with builder.define(...)`")
        for symbol in built.symbols.values():
            if symbol.is_local and not symbol.is_defined:
                raise plain_error(f"'{symbol.name}' has export=False, and was never defined")
        self._module = None
        return Module(built)

    # What has a name.

    def function(
        self,
        name: str,
        params: Sequence[str],
        result: str = "void",
        *,
        variadic: bool = False,
        export: bool = True,
    ) -> Function:
        """Declare a function. Unless it is defined later, it is external."""
        if not isinstance(params, list | tuple):
            raise plain_error(f"the parameters of {name!r} must be a list of types, not {params!r}")
        fn = function.Function(name, _signature(params, result, False, variadic))
        self._add(fn, export)
        return Function(self, fn, list(params), result)

    def data(self, name: str, contents: bytes | int, *, export: bool = True) -> Value:
        """The address of writable global memory that starts as `contents`, or as that many zeros."""
        if isinstance(contents, bytes | bytearray):
            variable = _variable(name, len(contents), ALIGNMENT, bytes(contents))
        else:
            variable = _variable(name, _size(contents), ALIGNMENT, b"")
        self._add(variable, export)
        return Value(self._cursor, "ptr", variable)

    def string(self, text: str | bytes) -> Value:
        """The address of read-only bytes, UTF-8 for a `str`, with a zero after them."""
        if not isinstance(text, str | bytes):
            raise plain_error(f"a string is a str or bytes, not {type(text).__name__}")
        built, data = self._unfinished(), _encoded(text) if isinstance(text, str) else text
        if data not in self._strings:
            variable = _variable(built.unused_name(".str"), len(data) + 1, 1, data)
            variable.constant = variable.unnamed_addr = True
            variable.linkage = symbols.PRIVATE
            built.add(variable)
            self._strings[data] = Value(self._cursor, "ptr", variable)
        return self._strings[data]

    def _unfinished(self) -> module.Module:
        self._cursor.check_entered()
        if self._module is None:
            raise plain_error("this Builder has finished")
        return self._module

    def _add(self, symbol: symbols.Symbol, export: bool) -> None:
        built, name = self._unfinished(), symbol.name
        if not isinstance(name, str) or not name.isprintable() or not name:
            raise plain_error(f"{name!r} cannot be a name")
        if name.startswith(("llvm.", "ophid.")):
            raise plain_error(f"'{name}' cannot be a name: the prefix is reserved")
        if name in built.symbols:
            raise plain_error(f"there is already something named '{name}'")
        symbol.linkage = symbols.EXTERNAL if export else symbols.INTERNAL
        built.add(symbol)

    # Values.

    def const(self, type: str, number: int | float) -> Value:
        """A Python number as a value of this type."""
        return Value(self._cursor, type, check_number(number, type))

    def variable(self, type: str, initial: object = 0) -> Variable:
        """A mutable local, which lasts until the `with` block that it is made in ends."""
        ir_type(type)
        first = self._read(initial, type)
        self._slots.append(self._cursor.out.slot(8, 8))
        self._cursor.out.store(self._slots[-1], first, 1)
        return Variable(self._cursor, type, self._slots[-1])

    def select(self, condition: object, if_true: object, if_false: object) -> Value:
        """One of two values, by a `bool`, without a branch."""
        type_ = self._cursor.typed(if_true, if_false)
        args = [self._read(condition, "bool"), self._read(if_true, type_), self._read(if_false, type_)]
        return Value(self._cursor, type_, self._cursor.out.pure(ops.SELECT, TYPES[type_], args))

    def checked(self, left: object, operator: str, right: object) -> tuple[Value, Value]:
        """The wrapped result of "+", "-" or "*", and whether it overflowed."""
        out, type_ = self._cursor.out, self._cursor.typed(left, right)
        op = operation(f"checked {operator}", type_)
        both = out.pure(op, TUPLE, [self._read(left, type_), self._read(right, type_)])
        return (
            Value(self._cursor, type_, out.pure(ops.PROJ, TYPES[type_], [both], imm=0)),
            Value(self._cursor, "bool", out.pure(ops.PROJ, I1, [both], imm=1)),
        )

    def stack(self, size: int) -> Value:
        """The address of `size` bytes, not zeroed, that last until the function returns."""
        return Value(self._cursor, "ptr", self._cursor.out.slot(_size(size), ALIGNMENT))

    def load(self, type: str, address: object) -> Value:
        """The value of this type at `address`, which need not be aligned."""
        return Value(self._cursor, type, self._cursor.out.load(ir_type(type), self._read(address, "ptr"), 1))

    def store(self, type: str, address: object, value: object) -> None:
        """Write a value of this type to `address`, which need not be aligned."""
        ir_type(type)
        self._cursor.out.store(self._read(address, "ptr"), self._read(value, type), 1)

    def call(self, address: object, args: Sequence[object], result: str = "void") -> Value | None:
        """Call through a pointer. The types of `args` are taken for those of the parameters."""
        if not isinstance(args, list | tuple):
            raise plain_error(f"the arguments must be a list, not {args!r}")
        types = [self._cursor.typed(arg) for arg in args]
        return self._call(address, _signature(types, result, False), args, types, result)

    def _call(
        self, address: object, signature: Signature, args: Sequence[object], types: list[str], result: str
    ) -> Value | None:
        operands = [self._read(arg, type_) for arg, type_ in zip(args, types, strict=True)]
        call = self._cursor.out.call(self._read(address, "ptr"), signature, operands)
        return None if result == "void" else Value(self._cursor, result, call)

    def _read(self, operand: object, type_: str) -> graph.Value:
        is_text = type_ == "ptr" and isinstance(operand, str | bytes)
        return self._cursor.read(self._promoted(operand) if is_text else operand, type_)

    def _promoted(self, arg: object) -> Value:
        """As C passes it where there is no parameter to give it a type."""
        if isinstance(arg, str | bytes):
            return self.string(arg)
        if not isinstance(arg, Value):
            type_ = "f64" if isinstance(arg, float) else "i64"
            return Value(self._cursor, type_, check_number(arg, type_))
        return arg.to("f64") if arg.type == "f32" else arg.to("i32") if TYPES[arg.type].bits < 32 else arg

    # Blocks.

    def define(self, function: Function) -> AbstractContextManager[tuple[Variable, ...]]:
        """The body of a function. It yields the parameters, as variables."""
        return self._block("define", self._define(function))

    def if_(self, condition: object) -> AbstractContextManager[None]:
        """The `with` block runs if the `bool` is true."""
        return self._block("if_", self._if(condition))

    def else_(self) -> AbstractContextManager[None]:
        """The `with` block runs if that of the `if_` just before it did not."""
        return self._block("else_", self._else())

    def loop(self) -> AbstractContextManager[None]:
        """Repeats until `break_` or `return_`."""
        return self._block("loop", self._loop())

    def for_(self, start: object, stop: object) -> AbstractContextManager[Value]:
        """Repeats for each integer of `range(start, stop)`, which it yields."""
        return self._block("for_", self._for(start, stop))

    def break_(self) -> None:
        """Leave the innermost loop."""
        self._jump_out(self._innermost_loop("break_")[1])

    def continue_(self) -> None:
        """Go on to the next trip of the innermost loop."""
        self._jump_out(self._innermost_loop("continue_")[0])

    def return_(self, value: object = None) -> None:
        """Return from the function: with a value, unless its result is "void"."""
        out = self._cursor.out
        if (value is None) != (self._result == "void"):
            wanted = "nothing" if self._result == "void" else f"a value of type {self._result}"
            raise plain_error(f"'{out.fn.name}' must return {wanted}")
        out.ret([] if value is None else [self._read(value, self._result)])
        out.enter(out.fn.new_block())

    def trap(self) -> None:
        """Stop the process with a signal."""
        out = self._cursor.out
        out.emit(ops.TRAP, VOID, [])
        out.emit(ops.UNREACHABLE, VOID, [])
        out.enter(out.fn.new_block())

    def _block(self, method: str, block: AbstractContextManager[Yielded]) -> AbstractContextManager[Yielded]:
        """A forgotten `with` would silently make the body unconditional, so the next call reports it."""

        @contextmanager
        def entered() -> Iterator[Yielded]:
            self._cursor.unentered = ""
            with block as yielded:
                yield yielded
                self._cursor.check_entered()

        self._unfinished()
        self._cursor.unentered = method
        return entered()

    @contextmanager
    def _scope(self) -> Iterator[None]:
        outer = self._cursor.scope
        inner = self._cursor.scope = Scope()
        try:
            yield
        finally:
            inner.is_open = False
            self._cursor.scope = outer

    @contextmanager
    def _define(self, declared: Function) -> Iterator[tuple[Variable, ...]]:
        if not isinstance(declared, Function) or declared._builder is not self:
            raise plain_error("define() takes what this builder's function() returned")
        fn = declared._fn
        if self._cursor.emitter is not None:
            raise plain_error(f"'{fn.name}' cannot be defined inside '{self._cursor.emitter.fn.name}'")
        if fn.is_defined:
            raise plain_error(f"'{fn.name}' is already defined")
        out = self._cursor.emitter = Emitter(fn, fn.begin())
        self._result, self._slots, self._skip = declared._result, [], None
        try:
            with self._scope():
                yield tuple(
                    self.variable(type_, Value(self._cursor, type_, param))
                    for type_, param in zip(declared._params, fn.params, strict=True)
                )
            end = out.emit(ops.RET, VOID, [])
            remove_unreachable(fn)
            if end.op is ops.RET and declared._result != "void":
                raise plain_error(f"'{fn.name}' can reach its end without returning a value")
        except BaseException:
            drop_blocks(fn, 0)  # A declaration again, so the caller may try another body.
            fn.params = []
            raise
        finally:
            self._cursor.emitter = None
        fn.signature = _signature(declared._params, declared._result, True, fn.signature.variadic)
        promote(fn, self._slots)
        verify(fn)

    @contextmanager
    def _arm(self, first: Block, onward: Block, after: Block) -> Iterator[None]:
        """A body that starts in `first` and goes on to `onward`. Building then resumes in `after`."""
        out = self._cursor.out
        out.enter(first)
        try:
            with self._scope():
                yield
        finally:
            out.jump(onward)
            out.enter(after)

    @contextmanager
    def _if(self, condition: object) -> Iterator[None]:
        out = self._cursor.out
        tested = self._read(condition, "bool")
        then, after = out.fn.new_block("then"), out.fn.new_block("endif")
        out.branch(tested, then, after)
        skip = out.block.succs[1]
        with self._arm(then, after, after):
            yield
        self._skip = skip

    @contextmanager
    def _else(self) -> Iterator[None]:
        out, skip = self._cursor.out, self._skip
        after = out.block
        if skip is None or skip.target is not after or after.first is not None:
            raise plain_error("else_() must come straight after the block of an if_()")
        self._skip = None
        skip.redirect(out.fn.new_block("else"), [])
        with self._arm(skip.target, after, after):
            yield

    @contextmanager
    def _loop(self) -> Iterator[None]:
        out = self._cursor.out
        head, after = out.fn.new_block("loop"), out.fn.new_block("endloop")
        out.jump(head)
        self._loops.append((head, after))
        try:
            with self._arm(head, head, after):
                yield
        finally:
            self._loops.pop()

    @contextmanager
    def _for(self, start: object, stop: object) -> Iterator[Value]:
        type_ = next((bound.type for bound in (start, stop) if isinstance(bound, Value)), "i64")
        if type_[0] not in "iu":
            raise plain_error(f"for_() counts with integers, not {type_}")
        following = self.variable(type_, start)
        limit = Value(self._cursor, type_, self._read(stop, type_))
        with self._loop():
            index = following.get()
            with self._if(index >= limit):
                self.break_()
            following.set(index + 1)
            self._skip = None
            yield index

    def _innermost_loop(self, method: str) -> tuple[Block, Block]:
        if not self._loops:
            raise plain_error(f"{method}() is outside any loop")
        return self._loops[-1]

    def _jump_out(self, target: Block) -> None:
        out = self._cursor.out
        out.jump(target)
        out.enter(out.fn.new_block())  # For whatever follows, which nothing reaches.


def _signature(
    params: Sequence[str], result: str, defining: bool, variadic: bool = False, fixed: int = -1
) -> Signature:
    """ABIs differ on who widens a narrow integer, so we widen what we send and trust nothing that we get."""

    def param(type_: str, sent: bool) -> Param:
        shape = scalar_shape(ir_type(type_))
        widened = ZEROEXT if type_[0] in "bu" else SIGNEXT if type_ in ("i8", "i16") else 0
        return Param(shape, widened if sent else 0)

    returned = Param(scalar_shape(VOID)) if result == "void" else param(result, defining)
    return Signature(returned, [param(type_, not defining) for type_ in params], bool(variadic), fixed)


def _size(size: object) -> int:
    if not isinstance(size, int) or not 0 <= size <= LARGEST_SIZE:
        raise plain_error(f"a size is a Python integer from 0 to {LARGEST_SIZE}, not {size!r}")
    return int(size)


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise plain_error(f"a string cannot be written as UTF-8: {error.reason}") from None


def _variable(name: str, size: int, align: int, start: bytes) -> symbols.Variable:
    variable = symbols.Variable(name, size, align)
    variable.initialized = True
    variable.chunks = [symbols.Chunk(0, start)] if any(start) else []
    return variable
