"""The first tier, which needs neither the compiler nor native code.

A cold function's `__code__` is a counting copy. When the counter runs out, the function gets its own code
back, with the native entry; and a loop that is running moves to the shadow.
"""

from __future__ import annotations

import sys
from builtins import id, max, min, type  # noqa: UP029  # A program may patch them later.
from collections import deque
from collections.abc import Callable
from ctypes import PYFUNCTYPE, addressof, c_int32, c_ssize_t, c_void_p, py_object, pythonapi
from functools import partial
from itertools import repeat
from operator import and_, call, is_
from time import perf_counter
from types import CodeType, FrameType, FunctionType, NoneType
from weakref import WeakValueDictionary, ref

from ophid.python.bytecode.counting import Patcher
from ophid.python.cpython import layout, memory, monitoring
from ophid.python.runtime import policy as policies
from ophid.python.runtime import resting
from ophid.python.runtime.policy import Policy
from ophid.python.runtime.tampering import patched_name
from ophid.python.runtime.turns import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CO_OPTIMIZED = 0x1
CO_NESTED = 0x10
_SUSPENDS = 0x20 | 0x80 | 0x100 | 0x200  # CO_GENERATOR and the three kinds of coroutine.

HEADROOM = 400  # Of recursion, for the compiler and its imports.
_LEAST_DEPTH = 32
_LEAST_STACK = 128 << 10
_USUAL_STEP = 128  # Passes between two looks at the clock, at least; unless they are slow.
_SLOW_PASS = 200e-6  # Seconds, like the next.
_LONG_WAIT = 0.02
_RETRY = 2000  # Passes, when now is a bad time.
_WATCHED_RETRY = 100_000
_FOREVER = -1
_CLOSURE_COST = 200  # In its parent's passes, for each closure that starts in the copy of a hot function.
_MARSHAL_VERSION = 2  # The last whose output does not depend on reference counts.
_INERT = (True,)  # As a counter, it never runs out.

_copies: WeakValueDictionary[tuple[int, Policy], CodeType] = WeakValueDictionary()
# A nested function that is decorated anew on each call of its parent would otherwise start afresh each time.
_recent_copies: deque[CodeType] = deque(maxlen=32)


def _run_out(is_finalizing: Callable[[], bool] = sys.is_finalizing) -> object:
    """Returns None, or a handover for the caller's frame. Whatever it raises, the program gets."""
    if is_finalizing():
        return None
    frame = sys._getframe(1)
    try:
        counter = counter_of(frame.f_code)
        if counter is not None:
            return counter.respond(frame)
        for each in frame.f_code.co_consts:
            if type(each) is Counter:
                each.put_off()
    except RecursionError:  # The program itself still has room.
        pass
    return None


def _unless_traced(function: Callable[[], object]) -> Callable[[], object]:
    """It calls the function unless a tracer or a profiler is set, and has no frame for them to see."""
    is_untraced = map(
        and_, *[map(is_, map(call, repeat(ask)), repeat(None)) for ask in (sys.gettrace, sys.getprofile)]
    )
    return partial(next, map(call, map((NoneType, function).__getitem__, is_untraced)))


class Counter(repeat):  # type: ignore[type-arg]
    """A constant of a counting copy. The collector does not look into code, so this holds no globals."""

    def __new__(cls, original: CodeType, policy: Policy, parent: Counter | None, is_leaf: bool) -> Counter:
        is_urgent = _is_urgent(original, policy)
        self = repeat.__new__(cls, True, 0 if is_urgent else 1)
        self.original = original
        self.policy = policy
        self.parent = parent  # That of the code that makes its closures.
        self.is_leaf = is_leaf
        self.loops = {}
        self.copy = None  # Weakly. One that has been unpickled has only the checksum, until it is first met.
        self.checksum = None
        self.passes = policy.counted if is_urgent else 1  # So far,
        self.step = 1  # and since it last ran out.
        self.ran_out_at = 0.0
        self.rest = 0  # Passes after a promotion. None at all lets other frames and closures follow at once.
        self.has_spread = self.has_promoted = False
        return self

    original: CodeType
    policy: Policy
    parent: Counter | None
    is_leaf: bool
    loops: dict[int, int]
    copy: ref[CodeType] | None
    checksum: int | None
    passes: int
    step: int
    ran_out_at: float
    rest: int
    has_spread: bool
    has_promoted: bool

    __neg__ = staticmethod(_unless_traced(_run_out))

    def __reduce__(self) -> tuple[object, ...]:
        if self.policy is policies.SCRIPTED:  # The program knows nothing of ophid, so its peers may lack it.
            return tuple, (_INERT,)
        checksum = self.checksum if self.copy is None else _checksum(self.copy())
        return _unpickle, (self.original, self.policy.key, self.parent, self.is_leaf, self.loops, checksum)

    def finish(self, patcher: Patcher, constants: tuple[object, ...]) -> CodeType:
        copy = patcher.finish(constants, self, self.loops)
        self.copy = ref(copy)
        return copy

    def is_for(self, code: CodeType) -> bool:
        """`code.replace` gives the same counter to other code, which must never become the original."""
        if self.copy is None and self.checksum is not None and self.checksum == _checksum(code):
            self.copy = ref(code)
        return self.copy is not None and self.copy() is code

    def put_off(self) -> None:
        self._left().value = _RETRY if self.copy is None or self.copy() else _FOREVER

    def respond(self, frame: FrameType) -> object:
        left = self._left()
        left.value = _RETRY
        if not self._is_hot(frame, left) or patched_name():
            return None
        if monitoring.has_tools():
            left.value = _WATCHED_RETRY
            return None
        depth = c_int32.from_address(memory.thread_state() + layout.THREAD_DEPTH_LEFT)
        if depth.value < _LEAST_DEPTH or memory.stack_size() < _LEAST_STACK:
            return None
        depth.value += HEADROOM
        try:
            with Turn(True) as is_taken:
                return self._promote(frame, left) if is_taken else None
        finally:
            depth.value -= HEADROOM

    def _left(self) -> c_ssize_t:
        return c_ssize_t.from_address(id(self) + layout.REPEAT_COUNT)

    def _is_hot(self, frame: FrameType, left: c_ssize_t) -> bool:
        missing = 0 if self.has_promoted else self.policy.passes_needed(self.is_leaf) - self.passes
        if missing <= 0:
            return True
        now = perf_counter()
        seconds, step = now - self.ran_out_at, self.passes + 1
        if self.ran_out_at:
            is_slow = seconds > self.step * _SLOW_PASS
            step = step if is_slow else max(step, _USUAL_STEP)
            if is_slow and seconds > _LONG_WAIT:
                self._spread(frame)
            if resting.is_too_slow(self.step, seconds, missing) and self._rest(frame):
                now, step = 0.0, _USUAL_STEP
        left.value = self.step = min(missing, step)
        self.passes, self.ran_out_at = self.passes + self.step, now
        return False

    def _spread(self, frame: FrameType) -> None:
        if self.has_spread or patched_name():
            return
        with Turn(False) as self.has_spread:
            try:
                from ophid.python.runtime.spreading import spread

                if self.has_spread:
                    spread(self.original, frame.f_globals, self.policy.for_callees)
            except Exception as error:
                _pass_on(error)

    def _rest(self, frame: FrameType) -> bool:
        is_lasting = self.original.co_flags & (CO_OPTIMIZED | CO_NESTED) == CO_OPTIMIZED
        if not (self.policy.is_thrifty and is_lasting and self.passes >= _USUAL_STEP) or patched_name():
            return False
        function = function_of(frame)
        if function.__code__ is frame.f_code:
            resting.rest(function, self.original)
        return True

    def _promote(self, frame: FrameType, left: c_ssize_t) -> object:
        try:
            from ophid.python.runtime import marks, takeover

            if self.has_promoted and marks.find_tier(self.original, frame.f_globals) is None:
                self.has_promoted = False  # The tier has gone with its functions.
                left.value = self.passes = self.step = _USUAL_STEP
                return None
            if self.has_promoted and self.parent is not None:
                self.parent._hurry()
            self.has_promoted = True
            function = function_of(frame)
            tier = marks.promote(function, self)
            header = self.loops.get(frame.f_lasti // 2)
            if tier is None or tier.is_given_up:
                left.value = _RETRY if tier is None else _FOREVER
                return None
            handover = None if header is None else takeover.offer(frame, tier, header)
        except Exception as error:
            _pass_on(error)
            left.value = _FOREVER
            return None
        if header is None or handover is not None:
            left.value = self.rest
        return handover

    def _hurry(self) -> None:
        left = self._left()
        self.passes += _CLOSURE_COST - min(_CLOSURE_COST, left.value)
        if left.value > 0:
            left.value = max(0, left.value - _CLOSURE_COST)


def _is_urgent(code: CodeType, policy: Policy) -> bool:
    """What a builtin takes from a generator expression is not counted, and may be all that is hot."""
    return policy is policies.NAMED and any(
        type(each) is CodeType and each.co_name == "<genexpr>" for each in code.co_consts
    )


def _lend_inert_bytes() -> None:
    """`marshal` writes anything that has a buffer as bytes. Before 3.12 only C can give a class one."""

    def get_buffer(counter: object, view: int, flags: int) -> int:
        return int(pythonapi.PyObject_GetBuffer(py_object(bytes(_INERT)), c_void_p(view), flags))

    callback = PYFUNCTYPE(c_int32, py_object, c_void_p, c_int32)(get_buffer)
    pythonapi.Py_IncRef(py_object(callback))
    memory.write_word(
        memory.read_word(id(Counter) + layout.TYPE_AS_BUFFER), memory.read_word(addressof(callback))
    )


_lend_inert_bytes()


def _pass_on(error: Exception) -> None:
    from ophid.python.runtime.failures import raise_if_programs

    raise_if_programs(error)


def _checksum(code: CodeType | None) -> int | None:
    import marshal
    from binascii import crc32

    try:
        return crc32(marshal.dumps(_without_file(code), _MARSHAL_VERSION))
    except ValueError:  # A constant that no compiler makes.
        return None


def _without_file(constant: object) -> Any:
    """A pickler may rename that, in the original too."""
    if type(constant) is not CodeType:
        return constant
    return constant.replace(co_filename="", co_consts=tuple(map(_without_file, constant.co_consts)))


def _unpickle(
    original: CodeType,
    key: int | str,
    parent: object,
    is_leaf: bool,
    loops: dict[int, int],
    checksum: int | None,
) -> object:
    from ophid.python.api import is_enabled

    if not is_enabled():
        return _INERT
    counter = Counter(
        original, policies.policy_for(key), parent if type(parent) is Counter else None, is_leaf
    )
    counter.loops, counter.checksum = loops, checksum
    return counter


def function_of(frame: FrameType) -> FunctionType:
    function = memory.read_object(
        memory.read_word(id(frame) + layout.FRAME_OBJECT_FRAME) + layout.FRAME_FUNCTION
    )
    assert isinstance(function, FunctionType)
    return function


def can_suspend(code: CodeType) -> bool:
    return code.co_flags & _SUSPENDS != 0


def counter_of(code: CodeType) -> Counter | None:
    last = code.co_consts[-1] if code.co_consts else None
    return last if type(last) is Counter and last.is_for(code) else None


def original_of(code: CodeType) -> CodeType:
    counter = counter_of(code)
    return code if counter is None else counter.original


def shared_copy(original: CodeType, policy: Policy) -> CodeType:
    """The same for all of a function's closures."""
    copy = _copies.get((id(original), policy))
    if copy is None or original_of(copy) is not original:
        copy = _copies[id(original), policy] = counting_copy(original, policy, None)
        if original.co_flags & CO_NESTED:
            _recent_copies.append(copy)
    return copy


def script_copy(code: CodeType, policy: Policy) -> CodeType:
    """For a module's own code. What it defines starts cold even after a loop has made the module hot."""
    constants = [
        counting_copy(each, policy, None) if type(each) is CodeType and each.co_name[:1] != "<" else each
        for each in code.co_consts
    ]
    return counting_copy(code.replace(co_consts=tuple(constants)), policy, None)


def copy_for_later_loops(
    code: CodeType, policy: Policy, headers: set[int], unit: int
) -> tuple[CodeType, int]:
    """For a frame whose loop is given back to CPython. Also returns where `unit` has moved to."""
    patcher, counter = Patcher(code), Counter(code, policy, None, False)
    patcher.places, counter.rest = headers & patcher.headers, _RETRY
    return counter.finish(patcher, code.co_consts), patcher.moved(unit)


def counting_copy(code: CodeType, policy: Policy, parent: Counter | None) -> CodeType:
    """With the functions and the classes that it defines."""
    if can_suspend(code) or counter_of(code) is not None or code.co_name == "__annotate__":
        return code
    patcher, constants, counter = Patcher(code), code.co_consts, None
    if code.co_flags & CO_OPTIMIZED or (patcher.headers and code.co_name == "<module>"):
        is_leaf = not patcher.headers and code.co_name not in code.co_names + code.co_freevars
        counter = Counter(code, policy, parent, is_leaf)
        if _is_urgent(code, policy):  # Even its first call moves to the shadow.
            patcher.headers = patcher.places
    if CodeType in map(type, constants):
        constants = tuple(
            [counting_copy(each, policy, counter) if type(each) is CodeType else each for each in constants]
        )
    if counter is None:
        return code.replace(co_consts=constants)
    return counter.finish(patcher, constants)
