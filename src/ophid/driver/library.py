"""What `ophid.compile` returns: a module's code in this process, and typed callables for its functions."""

import ctypes
from collections.abc import Callable, Mapping
from ctypes import c_double, c_float, c_int64, c_void_p
from typing import Any, NoReturn, final

from ophid.driver.arguments import Integer, to_address, to_variadic
from ophid.errors import nearest, plain_error
from ophid.ir.bits import wrap
from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.ir.signature import BYVAL, SCALAR, SRET, VECTOR, WIDE, ZEROEXT, Param, Signature
from ophid.ir.symbols import Alias
from ophid.ir.types import F32, F64
from ophid.link.memory import Loaded


@final
class Library:
    """The exported functions, as `lib.name` or `lib["name"]`. It and they keep the code alive."""

    def __init__(self, module: Module, loaded: Loaded) -> None:
        # The names are mangled so that they hide no function. Nothing here keeps the IR alive.
        exported = [each for each in module.symbols.values() if each.is_emitted and not each.is_local]
        self.__loaded = loaded
        self.__addresses = {each.name: loaded.addresses[each.name] for each in exported}
        self.__signatures = {each.name: each.signature for each in exported if isinstance(each, Function)}
        for each in exported:
            if isinstance(each, Alias) and isinstance(each.target, Function) and not each.is_ifunc:
                self.__signatures[each.name] = each.target.signature
        self.__callables: dict[str, NativeFunction] = {}

    def address(self, name: str) -> int:
        """The address of a function or a variable. It is valid only while the library lives."""
        if name not in self.__addresses:
            # Tools such as IPython ask every object for private names, and need no advice.
            wants_hint = isinstance(name, str) and self.__addresses and not name.startswith("_")
            hint = f"; {nearest(name, self.__addresses)}" if wants_hint else ""
            raise KeyError(f"the library exports nothing named '{name}'{hint}")
        return self.__addresses[name]

    def __getitem__(self, name: str) -> "NativeFunction":
        if name not in self.__callables:
            address = self.address(name)
            if name not in self.__signatures:
                raise KeyError(f"'{name}' is a variable or an ifunc: use address('{name}')")
            self.__callables[name] = NativeFunction(name, self.__signatures[name], address, self.__loaded)
        return self.__callables[name]

    def __getattr__(self, name: str) -> "NativeFunction":
        try:
            function = self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
        setattr(self, name, function)
        return function

    def __contains__(self, name: object) -> bool:
        return name in self.__addresses

    def __dir__(self) -> list[str]:
        return ["address", *self.__signatures]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a compiled library cannot be pickled or copied")

    def __repr__(self) -> str:
        return f"<ophid library of {len(self.__signatures)} functions>"


@final
class NativeFunction:
    """Checks its arguments against the IR's signature, and releases the GIL for the call."""

    def __init__(self, name: str, signature: Signature, address: int, loaded: Loaded) -> None:
        self.__name__ = name
        self._as_parameter_ = c_void_p(address)  # So it can be passed as a function pointer.
        self._loaded = loaded
        self._variadic = signature.variadic
        self._refusal = next(filter(None, map(_unsupported, [signature.result, *signature.params])), "")
        if not self._refusal:
            self._converters = [_converter(param) for param in signature.params]
            self._finish = _finisher(signature.result)
            self._call = ctypes.CFUNCTYPE(_c_type(signature.result), *map(_c_type, signature.params))(address)

    def __call__(self, *args: object) -> Any:
        if self._refusal:
            raise plain_error(f"'{self.__name__}' cannot be called from Python: it passes {self._refusal}")
        converters = self._converters
        if len(args) != len(converters):
            converters = self._converters_for(len(args))
        converted: list[object] = []
        try:
            for convert, arg in zip(converters, args):  # noqa: B905 (a keyword makes `zip` slow)
                converted.append(convert(arg))
        except (TypeError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else OverflowError
            raise kind(f"{self.__name__}() argument {len(converted) + 1}: {error}") from None
        result = self._call(*converted)
        return result if self._finish is None else self._finish(result)

    def _converters_for(self, count: int) -> list[Callable[[Any], object]]:
        fixed = len(self._converters)
        if count < fixed or not self._variadic:
            expected = f"{'at least ' * self._variadic}{fixed} argument{'s' * (fixed != 1)}"
            raise TypeError(f"{self.__name__}() takes {expected} ({count} given)")
        return self._converters + [to_variadic] * (count - fixed)

    def __repr__(self) -> str:
        return f"<ophid function {self.__name__}>"


def _unsupported(param: Param) -> str:
    if param.attributes & (BYVAL | SRET):
        return f"an aggregate by value ({'byval' if param.attributes & BYVAL else 'sret'})"
    if param.shape.kind == WIDE:
        return f"an i{param.shape.bits}"
    if param.shape.spelling:
        return param.shape.spelling
    if param.shape.kind == VECTOR:
        return "a vector by value"
    return "" if param.shape.kind == SCALAR else "an aggregate by value"


def _c_type(param: Param) -> Any:
    """Every integer travels as 64 bits: both ABIs give it a whole register or stack slot anyway."""
    if not param.shape.scalars:
        return None
    type_ = param.shape.scalars[0]
    return c_float if type_ is F32 else c_double if type_ is F64 else c_int64 if type_.is_int else c_void_p


def _converter(param: Param) -> Callable[[Any], object]:
    type_ = param.shape.scalars[0]
    return Integer(param).convert if type_.is_int else _c_type(param) if type_.is_float else to_address


def _finisher(result: Param) -> Callable[[Any], object] | None:
    """What drops the junk above a narrow integer, and keeps a null pointer an address."""
    bits = result.shape.bits
    if _c_type(result) is c_void_p:
        return lambda address: address or 0
    if _c_type(result) is not c_int64:
        return None
    if bits == 1:
        return lambda number: number & 1 == 1
    if result.attributes & ZEROEXT:
        return lambda number: number & (1 << bits) - 1
    return None if bits == 64 else lambda number: wrap(number, bits)


@final
class HostSymbols:
    """What the caller of `ophid.compile` supplies for the module's undefined symbols."""

    def __init__(self, symbols: Mapping[str, object]) -> None:
        self.addresses: dict[str, int] = {}
        self._values = list(symbols.values())
        self._pins = []
        for name, value in symbols.items():
            try:
                pin = to_address(value)
            except (TypeError, OverflowError) as error:
                advice = "; wrap it with ctypes.CFUNCTYPE" if callable(value) else ""
                raise type(error)(f"symbols[{name!r}]: {error}{advice}") from None
            self.addresses[name] = pin.value or 0
            self._pins.append(pin)

    def keep_alive(self, loaded: Loaded) -> None:
        # A callback may well refer to the library. Held this way, the collector sees that cycle.
        loaded.keeps += self._values + self._pins
        # But it ends a cycle's members in any order, and destructors may call into other libraries.
        others = [value for value in self._values if isinstance(value, NativeFunction)]
        loaded.cleanups.append(others.clear)
