"""Turns Python objects into the arguments of a native call. What would not arrive intact is an error."""

import ctypes
import numbers
import operator
from ctypes import c_double, c_float, c_int, c_int64, c_void_p
from typing import Any, Final, final

from ophid.ir.signature import SIGNEXT, ZEROEXT, Param

_PYBUF_ANY_CONTIGUOUS: Final = 0x98

# These stand for the address that they hold. Any other ctypes object stands for its own.
_POINTERS: Final = (
    c_void_p,
    ctypes.c_char_p,
    ctypes.c_wchar_p,
    ctypes._Pointer,
    ctypes.CFUNCTYPE(None).__mro__[1],
    type(ctypes.byref(c_int())),
)

_Buffer: Final = c_void_p * 10  # A `Py_buffer`, which starts with the address.
_get_buffer: Final = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_void_p, c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release_buffer: Final = ctypes.PYFUNCTYPE(None, c_void_p)(("PyBuffer_Release", ctypes.pythonapi))
# Returns its first argument, and with a length of zero touches nothing: ctypes's own reading of a pointer.
_memmove: Final[Any] = ctypes.memmove


@final
class Address(c_void_p):
    """While it lives, the buffer that it points into can be neither freed nor resized."""

    owner: object


def to_address(value: Any) -> Address:
    value = getattr(value, "_as_parameter_", value)
    if value is None:
        return Address()
    if isinstance(value, _POINTERS):
        address = Address(_memmove(value, value, 0))
        address.owner = value
        return address
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        if not 0 <= int(value) < 2**64:
            raise OverflowError(f"{value} is not an address")
        return Address(int(value))
    try:
        if isinstance(value, numbers.Number):  # NumPy's have buffers, but nobody means those.
            raise TypeError
        view = memoryview(value)
    except TypeError:
        expected = "None, an address, a ctypes object or a buffer"
        raise TypeError(f"a pointer takes {expected}, not {type(value).__name__}") from None
    if not view.contiguous:
        raise TypeError("a pointer takes a contiguous buffer, and this one is strided")
    buffer = _Buffer()
    _get_buffer(view, buffer, _PYBUF_ANY_CONTIGUOUS)  # `from_buffer` would refuse a read-only one.
    address = Address(buffer[0])
    address.owner = view
    _release_buffer(buffer)
    return address


@final
class Integer:
    """LLVM's integers have no sign, so both readings fit, unless the parameter says which it is."""

    def __init__(self, param: Param) -> None:
        bits = param.shape.bits
        self.name = f"i{bits}"
        self.low, self.high = -(1 << bits - 1), (1 << bits) - 1
        self.scale = 1
        if bits == 1:
            self.low = 0
            self.scale = -1 if param.attributes & SIGNEXT else 1
        elif param.attributes & ZEROEXT:
            self.name, self.low = f"{self.name} zeroext", 0
        elif param.attributes & SIGNEXT:
            self.name, self.high = f"{self.name} signext", self.high >> 1

    def convert(self, value: Any) -> int:
        number = operator.index(value)
        if not self.low <= number <= self.high:
            raise OverflowError(f"{self.name} takes {self.low} to {self.high}")
        return number * self.scale


def to_variadic(value: Any) -> object:
    """An argument after the fixed ones has no declared type, so its own decides, as in C."""
    if isinstance(value, c_float):
        return c_double(value.value)
    if isinstance(value, ctypes._SimpleCData):
        return value
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**64:
            raise OverflowError("it does not fit in 64 bits")
        return c_int64(int(value))
    return c_double(float(value)) if isinstance(value, numbers.Real) else to_address(value)
