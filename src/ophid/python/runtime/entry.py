"""What a marked function's `vectorcall` points to."""

from types import FunctionType
from typing import Final

from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import AND, OR, PTRTOINT, SGE, SGT
from ophid.ir.types import I32, I64, PTR, VOID
from ophid.python import kinds
from ophid.python.cpython import fields, layout, memory, objects, threads
from ophid.python.cpython.fields import Field
from ophid.python.runtime import marks
from ophid.python.runtime import structures as s
from ophid.python.runtime.binding import item_of
from ophid.python.runtime.driver import call_root, run_root, words_of
from ophid.python.runtime.function_type import marked_type
from ophid.python.runtime.places import BEFORE_PROLOGUE
from ophid.python.runtime.room import has_depth, has_stack, quick_stack_limit, refuse_if_exhausted
from ophid.python.runtime.watchers import is_watched
from ophid.python.runtime.writer import Variable, Writer, define

_VECTORCALL: Final = [PTR, PTR, I64, PTR]
_COUNT_MASK: Final = 2**63 - 1  # Without PY_VECTORCALL_ARGUMENTS_OFFSET.
_SHORT_LIST: Final = 8  # Of parameters, which are then bound on the stack.

_FUNCTION_DICT: Final = Field(FunctionType.__dictoffset__, PTR, MEMORY)
_FUNCTION_VECTORCALL: Final = Field(layout.FUNCTION_VECTORCALL, PTR, MEMORY)
_FUNCTION_VERSION: Final = Field(layout.FUNCTION_VERSION, I32, MEMORY)
_CODE_VERSION: Final = Field(layout.CODE_VERSION, I32, MEMORY)
_MARK_TIER: Final = Field(dict.__basicsize__, PTR, MEMORY)


def define_entry(module: Module) -> None:
    with define(module, "unmark", VOID, [PTR]) as w:
        _unmark(w, *w.params)
    with define(module, "call_plainly", PTR, _VECTORCALL) as w:
        _call_plainly(w)
    with define(module, "start", PTR, [PTR, PTR, PTR, PTR, I64]) as w:
        _start(w, *w.params)
    with define(module, "enter_slowly", PTR, _VECTORCALL) as w:
        _enter_slowly(w, *w.params)
    with define(module, "bind_quickly", PTR, [*_VECTORCALL, PTR]) as w:
        _bind_quickly(w, *w.params)
    with define(module, "drive_leaf", PTR, [PTR, PTR]) as w:
        _drive_leaf(w, *w.params)
    with define(module, "enter", PTR, _VECTORCALL) as w:
        _enter(w, *w.params)
        enter = w.e.fn
    with define(module, "mark", VOID, [PTR]) as w:
        _set_entry(w, w.params[0], w.e.fn.address(enter), marked_type())


def _default_entry(w: Writer) -> Value:
    """Not every version exports it. Nothing of the runtime's own is ever marked."""
    return w.value(memory.read_word(id(_default_entry) + layout.FUNCTION_VECTORCALL), PTR)


def _unmark(w: Writer, function: Value) -> None:
    _set_entry(w, function, _default_entry(w), FunctionType)
    if layout.MINOR >= 13:  # Or else CPython would never again specialise a call of it.
        w.set(function, _FUNCTION_VERSION, w.get(w.get(function, fields.FUNCTION_CODE), _CODE_VERSION))


def _set_entry(w: Writer, function: Value, entry: Value, type_: type) -> None:
    if layout.MINOR >= 12:
        w.call_c("PyFunction_SetVectorcall", VOID, function, entry)
    else:
        w.set(function, _FUNCTION_VECTORCALL, entry)
        w.set(function, _FUNCTION_VERSION, 0)
        w.set(function, fields.TYPE, id(type_))


def _call_plainly(w: Writer) -> None:
    """The function loses its entry meanwhile, so that it can recurse without the C stack."""
    refuse_if_exhausted(w)
    function = w.params[0]
    entry = w.get(function, _FUNCTION_VECTORCALL)
    w.call("unmark", function)
    result = w.call_pointer(_default_entry(w), PTR, *w.params)
    with w.when(w.differ(entry, _default_entry(w))):
        _set_entry(w, function, entry, marked_type())
    w.give(result)


def _enter(w: Writer, function: Value, arguments: Value, flagged_count: Value, names: Value) -> None:
    """The usual call of a compiled function, in a straight line. It has to beat the interpreter's own."""
    with w.once():
        words, count = _fitting_tier(w, function)[1], w.apply(AND, flagged_count, _COUNT_MASK)
        gate = w.get(words, s.GATES)
        unit = w.get(gate, s.GATE_UNIT)
        w.expect(unit)
        shortfall = w.subtract(count, w.get(words, s.PLAIN_COUNT))
        with w.when(w.apply(OR, w.e.pure(PTRTOINT, I64, [names]), shortfall), is_rare=True):
            w.give(w.call("bind_quickly", function, arguments, count, names, words))
        with w.once():
            thread, root = threads.thread_state(w.e), w.get(unit, s.ENTRY)
            w.expect(root, w.equal(is_watched(w, thread), 0), has_depth(w, thread))
            with w.when(w.get(unit, s.IS_LEAF)):
                w.give(w.call("drive_leaf", _run_unit(w, gate, root, w.null, function, arguments), function))
            stack_limit = quick_stack_limit(w)
            w.expect(*has_stack(w, thread, stack_limit))
            activation = new_activation(w, thread, stack_limit)
            w.give(w.call("drive", activation, _run_unit(w, gate, root, activation, function, arguments)))
        w.give(w.call("enter_slowly", function, arguments, count, 0))
    w.give(w.call("enter_slowly", *w.params))


def _run_unit(w: Writer, gate: Value, root: Value, activation: Value, function: Value, slots: Value) -> Value:
    """It gives the result, or else goes on with the chain."""
    owner = w.get(gate, s.GATE_OWNER)
    w.increase(gate, s.ENTERED)
    w.increase(owner, fields.REFERENCE_COUNT)
    chain, result = call_root(w, root, activation, function, slots)
    objects.decref(w.e, owner)
    with w.once():
        w.expect(w.equal(chain, 0))
        w.give(result)
    return chain


def _drive_leaf(w: Writer, chain: Value, function: Value) -> None:
    """Nothing has checked the stack. If it is low, the unit closes, so that the next call is checked."""
    thread, stack_limit = threads.thread_state(w.e), w.call("stack_limit")
    with w.when(w.either(*[w.equal(each, 0) for each in has_stack(w, thread, stack_limit)])), w.once():
        unit = w.get(w.get(_fitting_tier(w, function)[1], s.GATES), s.GATE_UNIT)
        w.stop_unless(unit)
        w.set(unit, s.ENTRY, 0)
    w.give(w.call("drive", new_activation(w, thread, stack_limit), chain))


def _bind_quickly(
    w: Writer, function: Value, arguments: Value, count: Value, names: Value, words: Value
) -> None:
    """For a few plain parameters, and keywords that are interned. It borrows all that it passes on."""
    wanted, area = w.get(words, s.PLAIN_COUNT), w.e.slot(_SHORT_LIST * s.WORD, s.WORD)
    with w.once():
        w.expect(w.less(count, wanted), w.less(wanted, _SHORT_LIST + 1))
        with w.count(count) as index:
            w.write(area, index, w.read(arguments, index))
        defaults, unused, missing = w.get(function, fields.FUNCTION_DEFAULTS), w.variable(0), w.variable(0)
        with w.when(names):
            unused.set(w.get(names, fields.FIXED_SIZE))
        with w.count(wanted, count) as index:
            value = _keyword_value(w, words, index, w.word_at(arguments, count), names)
            with w.when(value.get()):
                unused.set(w.subtract(unused.get(), 1))
            with w.unless(value.get()), w.when(defaults):
                position = w.add(w.subtract(index, wanted), w.get(defaults, fields.FIXED_SIZE))
                with w.when(w.apply(SGE, position, 0)):
                    value.set(item_of(w, defaults, position))
            with w.unless(value.get()):
                missing.set(1)
            w.write(area, index, value.get())
        w.expect(w.equal(w.apply(OR, unused.get(), missing.get()), 0))
        objects.incref(w.e, defaults, may_be_null=True)
        result = w.call_pointer(w.get(function, _FUNCTION_VECTORCALL), PTR, function, area, wanted, w.null)
        objects.decref(w.e, defaults, kinds.ANYTHING)
        w.give(result)
    w.give(w.call("enter_slowly", function, arguments, count, names))


def _keyword_value(w: Writer, words: Value, index: Value, values: Value, names: Value) -> Variable:
    """What is given for a parameter by its very name, or null."""
    found = w.variable(w.null)
    with w.when(names), w.when(w.apply(SGE, index, w.get(words, s.POSITIONAL_ONLY_COUNT))):
        name = item_of(w, w.get(words, s.NAMES), index)
        with (
            w.count(w.get(names, fields.FIXED_SIZE)) as number,
            w.when(w.equal(item_of(w, names, number), name)),
        ):
            found.set(w.read(values, number))
    return found


def _fitting_tier(w: Writer, function: Value) -> tuple[Value, Value]:
    """Borrowed, with its words. It leaves the innermost loop unless one has a shadow for the function."""
    mark = w.get(function, _FUNCTION_DICT)
    w.expect(mark)
    w.expect(w.equal(w.get(mark, fields.TYPE), w.pinned(marks.Mark)))
    tier = w.get(mark, _MARK_TIER)
    words = words_of(w, tier)
    w.expect(w.equal(w.get(function, fields.FUNCTION_CODE), w.get(words, s.ORIGINAL)))
    w.expect(w.equal(w.get(function, fields.FUNCTION_GLOBALS), w.get(words, s.GLOBALS)))
    return tier, words


def _enter_slowly(w: Writer, function: Value, arguments: Value, flagged_count: Value, names: Value) -> None:
    thread, stack_limit = threads.thread_state(w.e), w.call("stack_limit")
    is_cramped = [w.equal(each, 0) for each in (has_depth(w, thread), *has_stack(w, thread, stack_limit))]
    with w.unless(w.either(is_watched(w, thread), *is_cramped)):
        tier = _ready_tier(w, function)
        with w.when(tier):
            activation = new_activation(w, thread, stack_limit)
            words, count = words_of(w, tier), w.apply(AND, flagged_count, _COUNT_MASK)
            with w.unless(w.either(names, w.differ(count, w.get(words, s.PLAIN_COUNT)))):
                result = w.call("start", activation, tier, function, arguments, count)
                objects.decref(w.e, tier)
                w.give(result)
            _bind_and_start(w, activation, tier, count)
    w.give(w.call("call_plainly", *w.params))


def _ready_tier(w: Writer, function: Value) -> Value:
    """A new reference, or null if it has no shadow. Python sees to a first call, or a changed function."""
    tier, has_asked = w.variable(w.null), w.variable(0)
    with w.repeat():
        with w.once():
            tier.set(w.incref(_fitting_tier(w, function)[0]))
        w.stop_unless(w.equal(w.either(tier.get(), has_asked.get()), 0))
        w.give_if(w.equal(w.call("ask", w.pinned(marks.prepare), function, w.null, 0), 0), 0)
        has_asked.set(1)
    return tier.get()


def new_activation(w: Writer, thread: Value, stack_limit: Value) -> Value:
    activation = w.e.slot(s.ACTIVATION.size, s.WORD)
    w.set(activation, s.THREAD, thread)
    w.set(activation, s.BREAKER, threads.breaker_address(w.e, thread))
    w.set(activation, s.STACK_LIMIT, stack_limit)
    w.set(activation, s.CURRENT_FRAME, threads.current_frame_address(w.e, thread))
    for field in s.DISTURBED, s.KEPT_FRAMES, s.NEXT_OWNER, s.NEXT_SLOTS, s.ARGUMENTS_END:
        w.set(activation, field, 0)
    return activation


def _bind_and_start(w: Writer, activation: Value, tier: Value, count: Value) -> None:
    """It goes on only if the arguments do not fit."""
    function, arguments, _, names = w.params
    words, result = words_of(w, tier), w.variable(w.null)
    parameter_count = w.get(words, s.PARAMETER_COUNT)
    area, is_long = (
        w.variable(w.e.slot(_SHORT_LIST * s.WORD, s.WORD)),
        w.apply(SGT, parameter_count, _SHORT_LIST),
    )
    with w.when(is_long):
        area.set(w.call("allocate", w.size_of(parameter_count)))
    slots = area.get()
    with w.count(parameter_count) as index:
        w.write(slots, index, 0)
    is_bound = w.call("bind", words, function, arguments, count, names, slots)
    with w.when(is_bound):
        result.set(w.call("start", activation, tier, function, slots, parameter_count))
    w.call("release_all", slots, parameter_count)
    with w.when(is_long):
        w.call_c("PyMem_Free", VOID, slots)
    w.decref(tier)
    w.give_if(is_bound, result.get())
    w.call_c("PyErr_Clear", VOID)


def _start(
    w: Writer, activation: Value, tier: Value, function: Value, parameters: Value, count: Value
) -> None:
    w.set(activation, s.ARGUMENTS_END, w.word_at(parameters, count))
    w.give_if(w.equal(w.call("try_gate", activation, tier, function, BEFORE_PROLOGUE), 0), 0)
    with w.when(w.get(activation, s.NEXT_OWNER)):
        chain, result = run_root(w, activation, function, parameters)
        w.give_if(w.equal(chain, 0), result)
        w.give(w.call("drive", activation, chain))
    frame = w.call("new_frame", w.get(words_of(w, tier), s.START), function, parameters, count)
    w.give(w.call("drive", activation, frame))
