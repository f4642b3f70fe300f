"""Load elimination: a load whose result is known from an earlier store or load goes."""

from typing import Final

from ophid.analysis.clobbers import Clobbers
from ophid.analysis.contents import Contents
from ophid.analysis.memory_ssa import DEF, Access
from ophid.analysis.memory_updater import remove
from ophid.analysis.places import Place
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import CALL, LOAD, MEMCPY, MEMSET, STORE
from ophid.ir.types import I1, PTR, REF, Type
from ophid.opt.load_merging import merge_loads
from ophid.opt.packing import field, repeat_byte

RULES: Final = ("forward_store", "repeated_load", "repeated_call", "merge_load", "partial_load")
MAX_COPIES: Final = 4  # That one value is followed back through.


def eliminate_loads(fn: Function) -> None:
    """Ask memory SSA what last wrote each load's place, past any branches and loops that write elsewhere.

    store %p, %x                   store %p, %x
    store (%p + 8), 0        =>    store (%p + 8), 0
    ret (load %p)                  ret %x

    What no single store or load answers goes on to `load_merging.py`. A call that only reads is like a load.
    """
    if not _has_reader(fn):
        return
    dominators = dominators_of(fn)
    contents = Contents(Clobbers(fn, dominators))
    left: list[Value] = []
    for block in dominators.preorder:
        value = block.first
        while value is not None:
            following = value.next
            if value.op is LOAD and not value.flags & VOLATILE:
                if not _replace(fn, contents, value):
                    left.append(value)
            elif value.op is STORE:
                contents.count(value)
            elif _is_pure_call(value):
                _number_call(fn, contents, value)
            value = following
    if len(fn.blocks) > 2:
        merge_loads(fn, contents, left)


def _has_reader(fn: Function) -> bool:
    for block in fn.blocks:
        value = block.first
        while value is not None:
            if value.op is LOAD or _is_pure_call(value):
                return True
            value = value.next
    return False


def _is_pure_call(value: Value) -> bool:
    return value.op is CALL and not value.effects.writes and value.type.bits > 0


def _number_call(fn: Function, contents: Contents, call: Value) -> None:
    twin = contents.first_call(call)
    if twin is not call and fn.fire("repeated_call"):
        call.replace_with(twin)


def _replace(fn: Function, contents: Contents, load: Value) -> bool:
    clobbers = contents.clobbers
    place = clobbers.aliases.places.of(load)
    clobber = clobbers.of(load)
    result = contents.loaded(place, load.type, clobber, load.block)
    if result is None or not fn.fire("repeated_load"):
        result = _written(fn, clobbers, load, place, clobber)
    if result is None:
        contents.add_load(load, place, clobber)
        return False
    load.replace_uses(result)
    remove(clobbers.memory, load)
    return True


def _written(fn: Function, clobbers: Clobbers, load: Value, place: Place, clobber: Access) -> Value | None:
    """The result of `load`, if `clobber` settles all of its bytes."""
    aliases = clobbers.aliases
    for _ in range(MAX_COPIES):
        write = clobber.value
        op = write.op
        if clobber.kind != DEF or write.flags & VOLATILE or not (op is STORE or op is MEMSET or op is MEMCPY):
            return None
        whole = aliases.places.of(write)
        if not whole.covers(place):
            return None
        start = place.offset - whole.offset
        if op is not MEMCPY:
            source = write.args[1]
            if not _can_convert(source.type, load.type) or not fn.fire("forward_store"):
                return None
            if op is MEMSET:
                return repeat_byte(fn, load, source, load.type)
            return field(fn, load, source, 8 * start, load.type)
        origin = aliases.source_of(write)
        place = Place(origin.stem, origin.offset + start, place.size, origin.heap)
        clobber = clobbers.above(place, clobber.previous)
    return None


def _can_convert(stored: Type, loaded: Type) -> bool:
    if stored is loaded:
        return True
    is_hidden = stored is PTR and loaded is not PTR  # As a number, nothing would be known of its object.
    return not is_hidden and stored is not REF and loaded is not REF and loaded is not I1
