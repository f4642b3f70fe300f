"""Stack slots become SSA values. A struct or small array is first cut into one slot for each field.

    %s = slot 8                              %lo = load f32 %from
    memcpy %s, %from, 8                =>    %hi = load f32 (%from + 4)
    %y = load f32 (%s + 4)                   memcpy: one store for each field
    memcpy %to, %s, 8                        %y is %hi

Fields are found by the byte ranges that the accesses cover, never by a declared type. A slot stays in memory
if its address escapes, or if an access is volatile, out of bounds or at an offset that is not constant.
"""

from typing import Final, final

from ophid.analysis.addresses import base_of
from ophid.ir.bits import align_at
from ophid.ir.function import Function, calls_setjmp
from ophid.ir.graph import INBOUNDS, VOLATILE, Value
from ophid.ir.ops import CONST, LOAD, MEMCPY, MEMMOVE, MEMSET, PTRADD, SLOT, STORE
from ophid.ir.signature import BYVAL
from ophid.ir.types import I1, I8, I64, PTR, REF, VOID, Type, int_type
from ophid.ir.variables import is_variable, promote
from ophid.opt.packing import build, field, pack, repeat_byte

RULES: Final = ("promote_slot", "split_slot", "copy_byval")
MAX_COPIED_FIELDS: Final = 24  # Each copy of the whole becomes this many loads or stores.
MAX_UNTYPED_FIELDS: Final = 8  # Bytes that only pass through are better off in memory than in registers.
MAX_ROUNDS: Final = 6  # Promoting a pointer can free the slot that it pointed to.


def promote_slots(fn: Function) -> None:
    slots = slots_of(fn)
    if (not slots and not byval_params(fn)) or calls_setjmp(fn):
        return
    for _ in range(MAX_ROUNDS):
        # Plain variables go first: addresses and sizes may be constants only once those are gone.
        variables = [slot for slot in slots if is_variable(slot) and fn.fire("promote_slot")]
        if variables:
            promote(fn, variables)
        if (
            not _split_all(fn, [slot for slot in slots if slot.op is SLOT] + _copy_byvals(fn))
            and not variables
        ):
            return
        slots = slots_of(fn)


def new_slot(fn: Function, size: int, align: int, model: Value) -> Value:
    slot = fn.new_value(SLOT, PTR, [], size, None, model.loc)
    slot.align = align
    slot.name = model.name
    fn.entry.prepend(slot)
    return slot


def slots_of(fn: Function) -> list[Value]:
    return [value for value in fn.entry.instructions() if value.op is SLOT]


def byval_params(fn: Function) -> list[tuple[Value, int, int]]:
    """Each with its size and alignment."""
    found = []
    index = 0
    for param in fn.signature.params:
        if param.attributes & BYVAL:
            found.append((fn.params[index], param.pointee_size, param.pointee_align))
        index += len(param.shape.scalars)
    return found


def _copy_byvals(fn: Function) -> list[Value]:
    """A `byval` parameter is the callee's own memory, so it can move to a slot that is about to be split."""
    slots = []
    for param, size, align in byval_params(fn):
        layout = _Layout(param, size)
        if not layout.plan() or len(layout.fields) > MAX_COPIED_FIELDS:
            continue
        is_done = all(each.value.op is LOAD and each.value.block is fn.entry for each in layout.accesses)
        if not is_done and fn.fire("copy_byval"):
            slot = new_slot(fn, size, align, param)
            param.replace_uses(slot)
            copy = fn.new_value(MEMCPY, VOID, [slot, param, fn.const(I64, size)], 0, None, param.loc)
            copy.align = align
            copy.place_after(slot)
            slots.append(slot)
    return slots


def _split_all(fn: Function, slots: list[Value]) -> bool:
    """Splitting one end of a copy gives the other end typed accesses, so slots with none wait their turn."""
    taken = fn.tally.taken
    typed = [slot for slot in reversed(slots) if not is_variable(slot)]
    untyped: list[Value] = []
    waiting: set[int] = set()
    while typed or untyped:
        is_last_resort = not typed
        slot = untyped.pop() if is_last_resort else typed.pop()
        layout = _Layout(slot, slot.imm)
        if slot.op is not SLOT or not layout.plan():
            continue
        if not is_last_resort and all(each.is_bulk for each in layout.accesses):
            untyped.append(slot)
            waiting.add(slot.id)
        elif fn.fire("split_slot"):
            for neighbour in _Splitter(fn, layout).run():
                if neighbour.id in waiting:
                    waiting.discard(neighbour.id)
                    typed.append(neighbour)
    return fn.tally.taken > taken


@final
class _Access:
    def __init__(self, value: Value, operand: int, start: int, type_: Type, size: int) -> None:
        self.value = value
        self.operand = operand  # Which one is the address.
        self.start = start
        self.end = start + size
        self.type = type_
        self.is_bulk = type_ is VOID
        self.reads = value.op is LOAD or operand == 1


@final
class _Field:
    def __init__(self, start: int, type_: Type, slot: Value) -> None:
        self.start = start
        self.type = type_
        self.slot = slot  # The whole, until the field gets its own.


@final
class _Layout:
    """How the memory at `base` is used, and the fields into which that cuts it."""

    def __init__(self, base: Value, size: int) -> None:
        self.base = base
        self.size = size
        self.addresses = [base]
        self.accesses: list[_Access] = []
        self.fields: list[_Field] = []  # In order. Bytes that nothing reads are in none.

    def plan(self) -> bool:
        return self._find_accesses() and self._cut()

    def _find_accesses(self) -> bool:
        offsets = [0]
        at = 0
        while at < len(self.addresses):
            address, offset = self.addresses[at], offsets[at]
            at += 1
            for user in address.users:
                if user.op is PTRADD and user.args[1].op is CONST:
                    self.addresses.append(user)
                    offsets.append(offset + user.args[1].imm)
                elif user.flags & VOLATILE or not self._add_access(user, address, offset):
                    return False
        return True

    def _add_access(self, user: Value, address: Value, offset: int) -> bool:
        op, args = user.op, user.args
        if op is LOAD or (op is STORE and args[1] is not address):
            type_ = user.type if op is LOAD else args[1].type
            access = _Access(user, 0, offset, type_, type_.size)
        elif (
            (op is MEMCPY or op is MEMMOVE or op is MEMSET) and args[2].op is CONST and args[0] is not args[1]
        ):
            access = _Access(user, 0 if args[0] is address else 1, offset, VOID, args[2].imm)
        else:
            return False
        self.accesses.append(access)
        return 0 <= access.start <= access.end <= self.size and access.type is not REF

    def _cut(self) -> bool:
        readers: dict[int, int] = {}  # At each cut, the change in how many accesses read the bytes,
        scalars: dict[int, int] = {}  # and in how many loads and stores cover them.
        types: dict[int, Type] = {}  # By `_key`.
        for access in self.accesses:
            _count_range(readers, access, 1 if access.reads else 0)
            _count_range(scalars, access, 0 if access.is_bulk else 1)
            if not access.is_bulk:
                key = _key(access.start, access.type.size)
                known = types.get(key)
                # An `i1` would lose seven bits, and a float or pointer is the likelier truth than an integer.
                if known is None or known is I1 or (known.is_int and not access.type.is_int):
                    types[key] = access.type
        has_bulk = any(access.is_bulk for access in self.accesses)
        cuts = sorted(readers)
        reading = covering = untyped = 0
        for index in range(len(cuts) - 1):
            start, end = cuts[index], cuts[index + 1]
            reading += readers[start]
            covering += scalars[start]
            while reading > 0 and start < end:
                size = 8
                while size > end - start:
                    size //= 2
                type_ = types.get(_key(start, size), int_type(8 * size))
                self.fields.append(_Field(start, I8 if type_ is I1 else type_, self.base))
                start += size
                untyped += 1 if covering == 0 else 0
                if untyped > MAX_UNTYPED_FIELDS:
                    return False
        return not has_bulk or len(self.fields) <= MAX_COPIED_FIELDS

    def fields_under(self, access: _Access) -> list[_Field]:
        low, high = 0, len(self.fields)
        while low < high:
            middle = (low + high) // 2
            if self.fields[middle].start < access.start:
                low = middle + 1
            else:
                high = middle
        while high < len(self.fields) and self.fields[high].start < access.end:
            high += 1
        return self.fields[low:high]


def _key(start: int, size: int) -> int:
    return start * 16 + size


def _count_range(changes: dict[int, int], access: _Access, amount: int) -> None:
    changes[access.start] = changes.get(access.start, 0) + amount
    changes[access.end] = changes.get(access.end, 0) - amount


@final
class _Splitter:
    def __init__(self, fn: Function, layout: _Layout) -> None:
        self.fn = fn
        self.layout = layout
        self.neighbours: list[Value] = []  # Slots at the other end of a copy.

    def run(self) -> list[Value]:
        layout = self.layout
        for part in layout.fields:
            part.slot = new_slot(self.fn, part.type.size, part.type.size, layout.base)
        self._separate_copies_within()
        for access in layout.accesses:
            if access.value.op is LOAD:
                parts = [self._read(access.value, part) for part in layout.fields_under(access)]
                access.value.replace_uses(pack(self.fn, access.value, parts, access.type))
            else:
                for part in layout.fields_under(access):
                    self._rewrite(access, part)
        for access in reversed(layout.accesses):
            access.value.delete()
        for address in reversed(layout.addresses):
            address.delete()
        return self.neighbours

    def _separate_copies_within(self) -> None:
        """A copy from one part of the slot to another goes by way of a new slot, which is split in turn."""
        writers = {access.value.id for access in self.layout.accesses if not access.reads}
        for access in self.layout.accesses:
            copy = access.value
            if access.reads and copy.id in writers:
                between = new_slot(self.fn, access.end - access.start, copy.align, self.layout.base)
                access.value = self.fn.copy_of(copy, [between, copy.args[1], copy.args[2]])
                access.value.place_before(copy)
                copy.set_arg(1, between)

    def _rewrite(self, access: _Access, part: _Field) -> None:
        """Do for one field what a store, `memset` or copy does."""
        fn, anchor, offset = self.fn, access.value, part.start - access.start
        if anchor.op is STORE:
            value = field(fn, anchor, anchor.args[1], 8 * offset, part.type)
        elif anchor.op is MEMSET:
            value = repeat_byte(fn, anchor, anchor.args[1], part.type)
        else:
            other = anchor.args[1 - access.operand]
            self.neighbours.append(base_of(other))
            address = build(fn, anchor, PTRADD, PTR, [other, fn.const(I64, offset)])
            if address is not other and address.op is PTRADD:
                address.flags = INBOUNDS
            align = align_at(anchor.align, offset)
            if access.reads:
                fn.insert(anchor, STORE, VOID, [address, self._read(anchor, part)]).align = align
                return
            value = fn.insert(anchor, LOAD, part.type, [address])
            value.align = align
        fn.insert(anchor, STORE, VOID, [part.slot, value]).align = part.type.size

    def _read(self, anchor: Value, part: _Field) -> Value:
        load = self.fn.insert(anchor, LOAD, part.type, [part.slot])
        load.align = part.type.size
        return load
