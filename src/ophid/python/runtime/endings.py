"""What is left of an instruction once the special method that it called has returned.

Compiled code does that itself. But if the method exits, CPython runs the rest of it, and the driver must then
finish the instruction. So the caller waits with its operands and an `Ending` on its stack:

    ... a b c ending result    =>    ... ending(a, b, result)

This code has no RESUME, which hides its frames from the program. It has CPython word every error, by asking
the same of stand-ins that have the names of the real classes.
"""

from __future__ import annotations

import ctypes
import opcode
from collections.abc import Callable
from itertools import repeat
from typing import Any, Final, TypeVar, final

from ophid.python.bytecode.dialect import CACHE_SIZES
from ophid.python.cpython import layout

OPERANDS: Final = 3  # With None for those that it lacks.
WAITING: Final = OPERANDS + 1  # Slots, the result aside.

# What the method was.
INITIALIZER: Final = 0  # The first operand is the instance.
STATEMENT: Final = 1  # Its result is dropped.
OPERATOR: Final = 2
NEGATED_EQUALITY: Final = 3  # `__eq__`, for `!=`.
TRUTH: Final = 4  # `__bool__`.
LENGTH: Final = 5
TRUTH_OF_LENGTH: Final = 6
CONTAINS: Final = 7
LACKS: Final = 8
CREATOR: Final = 9  # `__new__`. The operands are the class, and a tuple of the other arguments.

Function = TypeVar("Function", bound=Callable[..., Any])


def _hidden(function: Function) -> Function:
    code, resume = function.__code__, opcode.opmap["RESUME"]
    start, count = 2 * code.co_code[::2].index(resume), 1 + CACHE_SIZES[resume]
    steps = code.co_code[:start] + bytes([opcode.opmap["NOP"], 0]) * count + code.co_code[start + 2 * count :]
    function.__code__ = code.replace(co_code=steps)
    return function


@final
class Ending:
    def __init__(
        self,
        sort: int,
        site: int,
        others: tuple[tuple[str, bool], ...] = (),
        operation: Callable[[Any, Any], object] | None = None,
    ) -> None:
        self.sort = sort
        self.site = site
        # The operator's methods that are yet to be tried, and whether each is reflected.
        self.others = others
        self.operation = operation

    @_hidden
    def __call__(self, left: Any, right: Any, result: Any) -> object:
        """Gives itself if there is nothing to push."""
        sort = self.sort
        if sort == STATEMENT:
            return self
        if sort == INITIALIZER:
            if result is not None:
                _stand_in(left, "__init__", result)()
            return left
        if sort == CREATOR:
            assert self.operation is not None
            return self.operation(result, right) if type.__subclasscheck__(left, type(result)) else result
        if sort == OPERATOR or sort == NEGATED_EQUALITY:
            if result is NotImplemented:
                return self._try_others(left, right)
            return result if sort == OPERATOR else not result
        if sort == CONTAINS or sort == LACKS:
            return bool(result) == (sort == CONTAINS)
        if sort == TRUTH:
            return result if type(result) is bool else bool(_stand_in(left, "__bool__", result)())
        if type(result) is not int or not 0 <= result < 1 << 63:
            result = len(_stand_in(left, "__len__", result)())
        return result if sort == LENGTH else result != 0

    @_hidden
    def _try_others(self, left: object, right: object) -> object:
        is_binary = not self.operation or self.operation.__name__ not in _COMPARISONS
        for name, is_reflected in self.others:
            if not (is_reflected and is_binary and type(left) is type(right)):
                result = (
                    _call_special(right, name, left) if is_reflected else _call_special(left, name, right)
                )
                if result is not NotImplemented:
                    return result
        assert self.operation is not None
        one = _stand_in(left, "_", None)()
        return self.operation(one, one if right is left else _stand_in(right, "_", None)())


_COMPARISONS: Final = ("lt", "le", "eq", "ne", "gt", "ge")


@_hidden
def initialize(keywords: tuple[str, ...], made: object, arguments: tuple[object, ...]) -> object:
    """The keywords name the last arguments."""
    count = len(arguments) - len(keywords)
    named = dict(zip(keywords, arguments[count:], strict=True))
    result = _call_special(made, "__init__", *arguments[:count], **named)
    return made if result is None else _stand_in(made, "__init__", result)()


@_hidden
def _call_special(owner: object, name: str, /, *others: object, **named: object) -> object:
    for base in type(owner).__mro__:
        if name in base.__dict__:
            method = base.__dict__[name]
            bind = getattr(type(method), "__get__", None)
            if owner is None:  # To `__get__`, that would mean no object at all.
                return method(owner, *others)
            return (method if bind is None else bind(method, owner, type(owner)))(*others, **named)
    return NotImplemented


@_hidden
def _stand_in(like: object, method: str, result: object) -> Any:
    """A class with the same name, whose one method gives this result."""
    name = ctypes.c_char_p.from_address(id(type(like)) + layout.TYPE_NAME).value or b""
    names = {"__module__": type(like).__module__, "__qualname__": type(like).__qualname__}
    return type(name.decode(), (), {method: repeat(result).__next__, **names})
