"""Runs a program with and without the JIT, and compares all that its caller can see."""

import gc
import random
import sys
import warnings
from collections import deque
from contextlib import nullcontext, suppress
from traceback import walk_tb
from types import FunctionType

import ophid
from ophid.python import settings
from support.random_python.prelude import load_twice
from support.random_python.script import make_script

THRESHOLD = 32  # Any lower, and exits get hot sooner, and most of the time goes on compiling again.
NEVER = 1 << 50
_STYLES = {  # Of getting hot, with their weights.
    "loop": 46,  # In mid-call.
    "top": 34,  # By many short calls.
    "script": 8,
    "callees": 5,  # They are compiled by themselves too.
    "eager": 4,  # With next to no feedback, and so many times.
    "default": 3,  # Through the counting copy.
}
_ATOMS = (float, complex, str, bytes, bool, type(None), range)
_MOST_OBJECTS = 300
_LEAKING_CALLS = 200  # More than it takes for the tiers to settle.


def _shown(roots):
    """The graph of objects, with its sharing, the order of attributes, and the counts of references."""
    numbers, found, pending = {}, [], list(roots)[::-1]
    while pending and len(numbers) < _MOST_OBJECTS:
        value = pending.pop()
        kind = type(value)
        if kind is int:
            found.append(value if abs(value) < 1 << 200 else (value.bit_length(), value % 2**200))
        elif kind in _ATOMS or kind.__module__ == "numpy" or kind.__name__ in ("array", "bytearray"):
            found.append(repr(value))
        elif kind is tuple:
            found.append(f"tuple of {len(value)}")
            pending += value[::-1]
        elif id(value) in numbers:
            found.append(f"#{numbers[id(value)][0]}")
        else:
            numbers[id(value)] = len(numbers), value
            parts = _parts_of(value)
            name = "function" if isinstance(value, FunctionType) else kind.__name__
            found.append(name if parts is None else f"{name} of {len(parts)}, held {sys.getrefcount(value)}")
            pending += (parts or [])[::-1]
    return found


def _parts_of(value):
    """It runs none of the program's code, and does not make an instance's `__dict__`."""
    if isinstance(value, dict):
        return list(dict.items(value))
    for base in (list, set, deque):
        if isinstance(value, base):
            return list(base.__iter__(value))
    if "Base" in [base.__name__ for base in type(value).__mro__]:
        return [each for each in gc.get_referents(value) if not isinstance(each, type)]
    return None


def _frames(error):
    # Once warm, CPython 3.11 fuses a store with the next line's load, and then blames the wrong line.
    has_lines = sys.version_info >= (3, 12) or not isinstance(error, UnboundLocalError)
    traceback = error.__traceback__.tb_next
    while traceback is not None:
        frame = traceback.tb_frame
        variables = [(name, value) for name, value in frame.f_locals.items() if name != ".0"]
        variables = [] if frame.f_code.co_name == "<module>" else variables
        yield frame.f_code.co_name, has_lines and traceback.tb_lineno, *sorted(variables, key=lambda v: v[0])
        traceback = traceback.tb_next


def _passed_comprehension(error):
    if error is None:
        return False
    names = [frame.f_code.co_varnames for frame, _ in walk_tb(error.__traceback__)]
    return any(".0" in each for each in names) or _passed_comprehension(error.__context__)


def observe(module, start, stop, at):
    """The result, or the exception with its frames' lines and locals; and all effects, in order."""
    module.held.clear()
    module.log.clear()
    arguments = []
    sys.unraisablehook = lambda event: module.log.append(("ignored", event.exc_type.__name__))
    with warnings.catch_warnings(record=True) if "np" in vars(module) else nullcontext([]) as caught:
        if "np" in vars(module):
            warnings.simplefilter("always")
        try:
            arguments = module.setup()  # After a twist, this too may raise.
            module.Fuse.left = at
            outcome = _shown([module.main(start, stop, at, *arguments), arguments])
        except Exception as error:
            words = f"{error!r} after {error.__context__!r}"
            outcome = _shown([words if " at 0x" not in words else None, *_frames(error), arguments])
            if _passed_comprehension(error):  # Its `.0` may be None, and so hold nothing.
                outcome = [each.partition(", held")[0] if type(each) is str else each for each in outcome]
    module.Fuse.left, module.Fuse.action = -1, None
    del arguments
    return {
        "outcome": outcome,
        "log": [*module.log],
        "warnings": [(each.lineno, str(each.message)) for each in caught],
    }


def _mark(plain, marked, text, rng):
    """Returns more than enough calls to make `main` hot, and the calls to make after that."""
    style = rng.choices(list(_STYLES), list(_STYLES.values()))[0]
    trips = 55 if style in ("callees", "eager") else 13
    later = [(0, 8, -1), (0, trips, 4), (1, 6, -1)]
    if style == "default":
        ophid.jit(marked.main)
        return [(0, 1600, -1)], later
    threshold = rng.choice([2, 5]) if style == "eager" else THRESHOLD
    ophid.jit(marked, threshold=threshold if style in ("callees", "eager") else NEVER)
    if style == "script":
        make_script(plain, text)
        make_script(marked, text, threshold)
        return [], [(0, 3 * THRESHOLD + 20, 3 * THRESHOLD + 10)]
    ophid.jit(marked.main, threshold=threshold)
    if style == "top":
        return [(trip, trip + 1, -1) for trip in range(4 * THRESHOLD)], later
    return [(0, THRESHOLD + 4, -1)] + [(0, 12, -1)] * 10, later


def compare(source, forced_guards=0):
    """Raises AssertionError on a difference from CPython. Returns how often the JIT compiled.

    With `forced_guards`, that many executions of guards, spread over a call, are also made to fail in turn.
    """
    from ophid.python.runtime import forcing

    rng = random.Random(source.seed)
    plain, marked = load_twice(source.text)
    warm_up, later = _mark(plain, marked, source.text, rng)

    def check(*call, guard=0):
        expected = observe(plain, *call)
        forcing.fail_after(guard)
        found = observe(marked, *call)
        for key in expected:
            where = f"seed {source.seed}, main{call}, guard {guard}"
            assert found[key] == expected[key], f"{where}: {key}\n{_difference(found[key], expected[key])}"

    def rehearse(*call):
        """There are many of these, and they run in the shadow."""
        for module in (plain, marked):
            with warnings.catch_warnings(action="ignore"), suppress(Exception):
                module.main(*call, *module.setup())

    tiers = settings.hot_tiers = []
    was_collecting, hook = gc.isenabled(), sys.unraisablehook
    gc.disable()  # Or objects in cycles would be finalised at differing times.
    try:
        with forcing.enabled() if forced_guards else nullcontext():
            for call in warm_up:
                (check if call[1] - call[0] > 1 else rehearse)(*call)
                if any(tier.code.co_name == "main" for tier in tiers):
                    break
            for count in range(1, forced_guards + 1 if warm_up else 0):
                check(count, count + 4, -1, guard=count + rng.randrange(1 + count * count // 8))
            rounds = (_growth(plain) < _growth(marked) for _ in range(_LEAKING_CALLS))
            assert not (warm_up and all(rounds)), f"seed {source.seed}: each call leaks"
            for call in later:
                check(*call)
        bugs = [note for tier in tiers for note in tier.notes if "bug in ophid" in note.words]
        assert not bugs, f"seed {source.seed}: {bugs[0].words}"
        return sum(len(tier.compiles) for tier in set(tiers))
    finally:
        settings.hot_tiers, sys.unraisablehook = None, hook
        forcing.fail_after(0)
        if was_collecting:
            gc.enable()


def _growth(module):
    """In blocks of memory, over one call. Caches and profiles grow too, but not for ever."""
    observe(module, 0, 6, -1)  # So that no block is still to pass over from the other module.
    gc.collect(0)  # Or that call's cycles, which are smaller in compiled code, would count as a saving.
    before = sys.getallocatedblocks()
    observe(module, 0, 6, -1)
    gc.collect(0)
    return sys.getallocatedblocks() - before


def _difference(found, expected):
    pairs = enumerate(zip(found, expected, strict=False))
    first = next((index for index, (one, other) in pairs if one != other), min(len(found), len(expected)))
    near = slice(max(0, first - 4), first + 6)
    return f"item {first}: {found[near]}, but CPython has {expected[near]}"
