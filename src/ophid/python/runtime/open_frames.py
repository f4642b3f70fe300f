"""Native routines for the frames that an open call shows. `links` has the IR that calls them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.ops import OR, TRUNC
from ophid.ir.types import I32, I64, PTR, VOID
from ophid.python.cpython import fields, layout, objects, threads
from ophid.python.runtime import frames
from ophid.python.runtime import structures as s
from ophid.python.runtime.watchers import is_watched
from ophid.python.runtime.writer import Writer, define

# What a program can leave in a frame object: a trace function, and from 3.13 locals of its own.
ATTACHMENTS: Final = (layout.FRAME_OBJECT_TRACE, *range(48, layout.FRAME_OBJECT_DATA, s.WORD))


def define_open_frames(module: Module) -> None:
    with define(module, "take_kept", PTR, [PTR, I64]) as w:
        _take_kept(w, *w.params)
    with define(module, "link", VOID, [PTR, PTR, PTR, PTR, I64, I64]) as w:
        _link(w, *w.params)
    with define(module, "keep", I64, [PTR, PTR]) as w:
        _keep(w, *w.params)
    with define(module, "unlink_seen", VOID, [PTR, I64]) as w:
        _unlink_seen(w, *w.params)
    with define(module, "unlink", VOID, [PTR, I64]) as w:
        _unlink(w, *w.params)
    with define(module, "adopt_kept", VOID, [PTR, PTR, I64]) as w:
        _adopt_kept(w, *w.params)


def enter_frame(w: Writer, activation: Value, frame: Value, charge: Value) -> None:
    current = w.get(activation, s.CURRENT_FRAME)
    w.set(frame, frames.PREVIOUS, w.read(current))
    w.write(current, 0, frame)
    w.set(frame, s.CHARGE, charge)
    thread = w.get(activation, s.THREAD)
    left = w.subtract(w.get(thread, threads.DEPTH_LEFT), w.e.pure(TRUNC, I32, [charge]))
    w.set(thread, threads.DEPTH_LEFT, left)


def leave_frame(w: Writer, activation: Value) -> Value:
    """Returns the frame that was the innermost."""
    current = w.get(activation, s.CURRENT_FRAME)
    frame = w.read(current)
    w.write(current, 0, w.get(frame, frames.PREVIOUS))
    charge = w.e.pure(TRUNC, I32, [w.get(frame, s.CHARGE)])
    w.increase(w.get(activation, s.THREAD), threads.DEPTH_LEFT, charge)
    return frame


def _take_kept(w: Writer, activation: Value, number: Value) -> None:
    with _taking_kept(w, activation, number) as frame:
        w.give(frame)
    w.give(0)


@contextmanager
def _taking_kept(w: Writer, activation: Value, number: Value) -> Iterator[Value]:
    """The body runs if a frame with this number was kept, which is then off the list."""
    holder = w.variable(s.KEPT_FRAMES.address(w.e, activation))
    with w.repeat():
        frame = w.read(holder.get())
        w.stop_unless(frame)
        with w.when(w.equal(w.get(frame, s.NUMBER), number)):
            w.write(holder.get(), 0, w.get(frame, s.NEXT))
            yield frame
        holder.set(s.NEXT.address(w.e, frame))


def _link(
    w: Writer, activation: Value, area: Value, function: Value, place: Value, number: Value, charge: Value
) -> None:
    """It calls nothing, and so saves no registers. Tagged slots need not own their objects."""
    with _taking_kept(w, activation, number) as kept:  # An instruction may make several open calls.
        enter_frame(w, activation, kept, charge)
        w.give()
    count, slots = w.get(place, s.LOCAL_COUNT), frames.slots_of(w, area)
    frames.stand_at(w, area, place, function, count)
    w.set(area, frames.FUNCTION, function)
    w.set(area, frames.CODE, w.get(place, s.CODE))
    w.set(area, s.SIGNATURE, 0)
    w.set(area, s.NUMBER, number)
    w.set(area, s.LINKED_LOCALS, count)
    enter_frame(w, activation, area, charge)
    given = w.word_at(slots, count)
    with w.count(count) as index:
        if layout.HAS_TAGGED_SLOTS:
            slot = w.apply(OR, w.read(given, index, I64), 1)
            w.write(given, index, slot)
        else:
            slot = w.read(given, index)
            objects.incref(w.e, slot, True)
        w.write(slots, index, slot)


def _unlink(w: Writer, activation: Value, frame_count: Value) -> None:
    """The usual case, in which nothing has looked at the frames."""
    with w.when(is_watched(w, w.get(activation, s.THREAD))):
        w.set(activation, s.DISTURBED, 1)
    with w.count(frame_count) as done:
        frame = w.read(w.get(activation, s.CURRENT_FRAME))
        with w.when(_was_seen(w, frame)):
            w.call("unlink_seen", activation, w.subtract(frame_count, done))
            w.give()
        _return_locals(w, leave_frame(w, activation))


def _unlink_seen(w: Writer, activation: Value, frame_count: Value) -> None:
    with w.count(frame_count):
        frame = leave_frame(w, activation)
        is_kept = w.variable(0)
        with w.when(_was_seen(w, frame)):
            is_kept.set(w.call("keep", activation, frame))
        with w.unless(is_kept.get()):
            _return_locals(w, frame)


def _was_seen(w: Writer, frame: Value) -> Value:
    return w.either(w.get(frame, frames.FRAME_OBJECT), frames.has_own_namespace(w, frame))


def _return_locals(w: Writer, frame: Value) -> None:
    """They are as they were given, and so the compiled code still has a reference to each."""
    if not layout.HAS_TAGGED_SLOTS:
        with w.count(w.get(frame, s.LINKED_LOCALS)) as index:
            local = w.read(frames.slots_of(w, frame), index)
            with w.when(local):
                objects.decref_shared(w.e, local)


def _keep(w: Writer, activation: Value, frame: Value) -> None:
    """Move a frame that has been looked at to the heap, unless the look left no trace, as in logging."""
    kept, frame_object = w.variable(frame), w.get(frame, frames.FRAME_OBJECT)
    with w.unless(w.get(frame, s.SIGNATURE)):
        count, slots = w.get(frame, s.LINKED_LOCALS), frames.slots_of(w, frame)
        with w.unless(frames.has_own_namespace(w, frame)):
            is_shared = w.differ(w.get(frame_object, fields.REFERENCE_COUNT), 1)
            is_written = w.call_c("memcmp", I32, slots, w.word_at(slots, count), w.size_of(count))
            attachments = [w.read(w.e.offset(frame_object, offset)) for offset in ATTACHMENTS]
            with w.unless(w.either(is_shared, is_written, *attachments)):
                w.decref(frame_object)
                w.give(0)
        copy = frames.allocate_frame(w, count)
        size = w.add(w.size_of(count), s.HEADER.size + layout.FRAME_SLOTS)
        w.call_c("memcpy", PTR, w.e.offset(copy, -s.HEADER.size), w.e.offset(frame, -s.HEADER.size), size)
        w.set(copy, s.SIGNATURE, copy)
        if layout.HAS_TAGGED_SLOTS:
            w.set(copy, frames.STACK_TOP, w.word_at(frames.slots_of(w, copy), count))
            with w.count(count) as index:
                slot = w.word_at(frames.slots_of(w, copy), index)
                with w.unless(threads.is_counted_slot(w.e, slot)):
                    w.call("fill_slot", slot, threads.load_slot(w.e, slot))
        with w.when(frame_object):
            w.set(frame_object, frames.OBJECT_FRAME, copy)
        kept.set(copy)
    w.set(kept.get(), frames.PREVIOUS, 0)
    w.set(kept.get(), s.NEXT, w.get(activation, s.KEPT_FRAMES))
    w.set(activation, s.KEPT_FRAMES, kept.get())
    w.set(activation, s.DISTURBED, 1)
    w.give(1)


def _adopt_kept(w: Writer, activation: Value, frame: Value, number: Value) -> None:
    """A frame that an exit has made takes over from the one that was kept in its place."""
    kept = w.call("take_kept", activation, number)
    w.give_if(w.equal(kept, 0))
    frame_object = w.get(kept, frames.FRAME_OBJECT)
    w.set(frame, frames.FRAME_OBJECT, frame_object)
    with w.when(frame_object):
        w.set(frame_object, frames.OBJECT_FRAME, frame)
    with w.when(frames.has_own_namespace(w, kept)):
        w.set(frame, frames.NAMESPACE, w.get(kept, frames.NAMESPACE))
    with w.count(w.get(kept, s.LINKED_LOCALS)) as index:
        ours, theirs = w.word_at(frames.slots_of(w, frame), index), w.word_at(frames.slots_of(w, kept), index)
        replaced = w.read(ours)
        w.write(ours, 0, w.read(theirs))
        w.write(theirs, 0, replaced)
        frames.release_slot(w, theirs)
    frames.free_frame(w, kept)
