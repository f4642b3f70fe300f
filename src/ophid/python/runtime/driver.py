"""The driver, which passes a call back and forth between the shadow and compiled code.

    while True:
        if there is a chain:            link its frames, which then wait
        if a shadow left its loop:    run the loop's unit, which gives a result or a chain
        elif a linked frame waits:      give the innermost any result, and interpret it
        else:                           return the result

It is a loop, so the C stack does not grow however often the tier changes.
"""

from typing import Final

from ophid.ir.effects import MEMORY
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import MUL, SGT, ZEXT
from ophid.ir.signature import STRUCT, Param, Shape, Signature, scalar_shape
from ophid.ir.types import I1, I32, I64, PTR, VOID
from ophid.python.bytecode import records
from ophid.python.bytecode.probes import move_slots_out
from ophid.python.cpython import api, fields, objects, threads
from ophid.python.cpython.fields import Field
from ophid.python.runtime import frames, marks
from ophid.python.runtime import structures as s
from ophid.python.runtime.counters import HEADROOM
from ophid.python.runtime.open_frames import enter_frame, leave_frame
from ophid.python.runtime.watchers import is_watched
from ophid.python.runtime.writer import Variable, Writer, define

_ROOT: Final = Signature(
    Param(Shape(STRUCT, [PTR, PTR], [0, s.WORD], 2 * s.WORD, s.WORD)),
    [Param(scalar_shape(type_)) for type_ in (PTR, I64, PTR, PTR)],
)
_TIER_WORDS: Final = Field(object.__basicsize__, PTR, MEMORY)  # The one slot of `Tier`'s base.


def words_of(w: Writer, tier: Value) -> Value:
    return w.get(w.get(tier, _TIER_WORDS), fields.ARRAY_DATA)


def define_driver(module: Module) -> None:
    with define(module, "ask", I1, [PTR, PTR, PTR, I64]) as w:
        _ask(w, *w.params)
    with define(module, "try_gate", I1, [PTR, PTR, PTR, I64]) as w:
        _try_gate(w, *w.params)
    with define(module, "drive", PTR, [PTR, PTR]) as w:
        _drive(w, *w.params)
    with define(module, "at_loop", PTR, [PTR, PTR, I64, I64]) as w:
        _at_loop(w, *w.params)
    with define(module, "defined", I32, [PTR]) as w:
        w.give_if(is_watched(w, threads.thread_state(w.e)), True)
        w.give(w.e.pure(ZEXT, I32, [w.call("ask", w.pinned(marks.mark_defined), w.params[0], w.null, 0)]))


def _ask(w: Writer, callback: Value, function: Value, tier: Value, site: Value) -> None:
    """`callback(function)`, or with a tier `callback(function, tier, site)`. False if it raises."""
    w.give_if(w.call_c(threads.IS_FINALIZING, I32), True)
    number = w.call_c("PyLong_FromLong", PTR, site)
    w.give_if(w.equal(number, 0), False)
    arguments, count = w.e.slot(3 * s.WORD, s.WORD), w.variable(1)
    for index, argument in enumerate([function, tier, number]):
        w.write(arguments, index, argument)
    with w.when(tier):
        count.set(3)
    thread = threads.thread_state(w.e)
    w.increase(thread, threads.DEPTH_LEFT, HEADROOM)
    answer = w.call_c("PyObject_Vectorcall", PTR, callback, arguments, count.get(), w.null)
    w.increase(thread, threads.DEPTH_LEFT, -HEADROOM)
    w.decref(number)
    w.decref(answer)
    w.give(w.differ(answer, 0))


def _try_gate(w: Writer, activation: Value, tier: Value, function: Value, site: Value) -> None:
    """If the gate leads anywhere, the activation gets its NEXT_OWNER. False if Python raises."""
    gate = w.advance(w.get(words_of(w, tier), s.GATES), w.apply(MUL, w.add(site, 1), s.GATE.size))
    _pass_if_open(w, activation, gate)
    w.give_if(w.apply(SGT, w.increase(gate, s.WAIT, -1), 0), True)
    w.give_if(w.equal(w.call("ask", w.pinned(marks.knock), function, tier, site), 0), False)
    _pass_if_open(w, activation, gate)
    w.give(True)


def _pass_if_open(w: Writer, activation: Value, gate: Value) -> None:
    unit, place, root = w.get(gate, s.GATE_UNIT), w.get(gate, s.GATE_PLACE), w.variable(w.null)
    with w.when(unit):
        root.set(w.get(unit, s.ENTRY))
        with w.when(w.get(unit, s.IS_FOR_ONE_RUN)):
            w.set(unit, s.ENTRY, 0)
    with w.when(w.either(root.get(), place)):
        owner = w.get(gate, s.GATE_OWNER)
        objects.incref(w.e, owner)
        w.set(activation, s.NEXT_OWNER, owner)
        w.set(activation, s.NEXT_ROOT, root.get())
        w.set(activation, s.NEXT_PLACE, place)
        w.increase(gate, s.ENTERED)
        w.give(True)


def call_root(w: Writer, root: Value, activation: Value, function: Value, slots: Value) -> list[Value]:
    return w.e.results(w.e.call(root, _ROOT, [activation, w.value(0), function, slots]))


def run_root(w: Writer, activation: Value, function: Value, slots: Value) -> list[Value]:
    """Returns the chain, and the result if there is no chain. Another thread may drop the unit meanwhile."""
    owner = w.get(activation, s.NEXT_OWNER)
    w.set(activation, s.NEXT_OWNER, 0)
    results = call_root(w, w.get(activation, s.NEXT_ROOT), activation, function, slots)
    objects.decref(w.e, owner)
    return results


def _drive(w: Writer, activation: Value, first_chain: Value) -> None:
    chain, result, waiting = w.variable(first_chain), w.variable(w.null), w.variable(0)
    with w.repeat():
        with w.when(chain.get()):
            _link_chain(w, activation, chain, waiting)
        is_returning = w.equal(w.get(activation, s.NEXT_SLOTS), 0)
        with w.when(is_returning):
            w.give_if(w.equal(waiting.get(), 0), result.get())
            waiting.set(w.subtract(waiting.get(), 1))
            frame = w.read(w.get(activation, s.CURRENT_FRAME))
            with w.when(w.get(frame, s.NEXT)):
                w.call("push", frame, result.get())
            w.call("conclude", frame)
            leave_frame(w, activation)
            result.set(w.call("interpret", activation, frame))
        with w.unless(is_returning):
            w.decref(result.get())
            _continue_loop(w, activation, chain, result)


def _link_chain(w: Writer, activation: Value, chain: Variable, waiting: Variable) -> None:
    number, innermost = w.variable(0), w.variable(w.null)
    w.set(activation, s.DISTURBED, 0)
    with w.repeat():
        frame = chain.get()
        w.stop_unless(frame)
        enter_frame(w, activation, frame, w.get(frame, s.FRAME_WEIGHT))
        number.set(w.add(number.get(), 1))
        with w.when(w.get(activation, s.KEPT_FRAMES)):
            w.call("adopt_kept", activation, frame, number.get())
        with w.when(w.get(frame, s.SETTLED_BY)):
            w.call_pointer(w.get(frame, s.SETTLED_BY), VOID, activation, frame)
        innermost.set(frame)
        chain.set(w.get(frame, s.NEXT))
    waiting.set(w.add(waiting.get(), number.get()))
    with w.when(w.get(w.get(activation, s.THREAD), threads.EXCEPTION)):  # The handler itself may have raised.
        w.set(innermost.get(), s.RESUME_AT, 0)


def _continue_loop(w: Writer, activation: Value, chain: Variable, result: Variable) -> None:
    slots, function = w.get(activation, s.NEXT_SLOTS), w.get(activation, s.NEXT_FUNCTION)
    root = w.get(activation, s.NEXT_ROOT)
    w.set(activation, s.NEXT_SLOTS, 0)
    with w.when(root):
        pending, returned = run_root(w, activation, function, slots)
        chain.set(pending)
        result.set(returned)
    with w.unless(root):
        count = w.get(activation, s.NEXT_SLOT_COUNT)
        chain.set(w.call("new_frame", w.get(activation, s.NEXT_PLACE), function, slots, count))
        w.call("release_all", slots, count)
        w.decref(w.get(activation, s.NEXT_OWNER))
        w.set(activation, s.NEXT_OWNER, 0)
    w.call_c("PyMem_Free", VOID, slots)
    w.decref(function)


def _at_loop(w: Writer, probes: Value, frame: Value, site: Value, slot_count: Value) -> None:
    """The shadow's hook. It returns None to stay, True to leave, or null to raise."""
    answer = w.variable(api.pointer_to(w.e, None))
    # A program can get hold of a shadow, and run it in a frame of CPython's.
    with w.when(w.equal(w.get(frame, s.SIGNATURE), frame)):
        activation, tier = w.get(frame, s.ACTIVATED_BY), w.incref(w.read(probes, records.OWNER))
        words, function = words_of(w, tier), threads.load_slot(w.e, frames.FUNCTION.address(w.e, frame))
        w.increase(w.get(words, s.GATES), s.WAIT, -1)
        is_foreign = w.differ(w.get(frame, frames.GLOBALS), w.get(words, s.GLOBALS))
        is_seen = w.either(is_watched(w, w.get(activation, s.THREAD)), frames.has_own_namespace(w, frame))
        with w.unless(w.either(is_foreign, is_seen, _is_handling(w, frame))):
            with w.unless(w.call("try_gate", activation, tier, function, site)):
                answer.set(0)
            with w.when(w.get(activation, s.NEXT_OWNER)):
                slots = w.call("allocate", w.size_of(slot_count))
                move_slots_out(w.e, frame, slot_count, slots)
                w.set(activation, s.NEXT_SLOTS, slots)
                w.set(activation, s.NEXT_SLOT_COUNT, slot_count)
                w.set(activation, s.NEXT_FUNCTION, w.incref(function))
                answer.set(api.pointer_to(w.e, True))
        w.decref(tier)
    w.give(w.incref(answer.get()))


def _is_handling(w: Writer, frame: Value) -> Value:
    """Its frame object would be left behind, in the traceback of an exception that may be raised again."""
    handled = w.variable(w.null)
    with w.when(w.get(frame, frames.FRAME_OBJECT)):
        handled.set(w.call_c("PyErr_GetHandledException", PTR))
        w.decref(handled.get())
    return handled.get()
