"""Globals, builtins, the attributes of modules, and cells."""

import gc
import types
from typing import Any, Final, cast

from ophid.ir.effects import Heap
from ophid.ir.graph import Value
from ophid.ir.ops import AND, EQ, NE
from ophid.ir.types import I8, I32, PTR
from ophid.python import kinds
from ophid.python.cpython import api, fields, heaps, layout, objects, registry
from ophid.python.cpython.registry import is_function
from ophid.python.cpython.shapes import is_class, is_immutable
from ophid.python.ops import OBJECT
from ophid.python.passes import molds
from ophid.python.translate.arguments import look_up
from ophid.python.translate.builder import Builder, Declined
from ophid.python.translate.exits import ENDURE
from ophid.python.translate.namespaces import Namespace

_LONGEST_FOLDED: Final = 16
_LAYOUT_TRIES: Final = 4  # A dict that outgrows its table moves every value, but seldom does so.
_LAZY_IMPORT: Final[type | None] = getattr(types, "LazyImportType", None)
_LAZY_IMPORT_WATCHER: Final = 1 << 2  # CPython's own, on every module: it acts only if one is stored.
_SCALARS: Final = kinds.NUMBER | kinds.NONE | kinds.STR


def is_permanent(value: object) -> bool:
    """Whether it is a module or part of one written in C, whose death no program waits for."""
    type_ = type(value)
    if type_ is types.BuiltinFunctionType:
        owner = cast(types.BuiltinFunctionType, value).__self__
        return owner is None or is_permanent(owner)
    if type_ is type:
        return is_immutable(cast(type, value))
    is_ufunc = is_immutable(type_) and type_.__name__ == "ufunc"
    return is_ufunc or type_ is types.ModuleType or type_ is types.MethodDescriptorType


def _is_bare_function(value: object) -> bool:
    """Code keeps its constants alive, so one must not hold anything whose death a program waits for."""
    if not is_function(value):
        return False
    defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    return value.__closure__ is None and all(
        registry.kind_of(each) & kinds.INERT or is_permanent(each) for each in defaults
    )


def is_foldable(value: object, depth: int = 2) -> bool:
    """Whether code may keep it as a constant. A class is freed only by the collector anyway."""
    if type(value) is tuple and depth > 0 and len(value) <= _LONGEST_FOLDED:
        return all(is_foldable(item, depth - 1) for item in value)
    return (
        registry.kind_of(value) & _SCALARS != 0
        or is_class(value)
        or is_permanent(value)
        or _is_bare_function(value)
    )


def builtins_of(function: types.FunctionType) -> dict[str, object]:
    names: dict[str, object] = cast(Any, function).__builtins__
    return names


def load_global(b: Builder) -> list[Value] | None:
    return [global_of(b, b.frame.scope.sample, cast(str, b.instruction.value))]


def global_of(b: Builder, sample: types.FunctionType, name: str) -> Value:
    namespace, keys = _pin(b, sample.__globals__, "globals")
    if namespace.offset_of(name) is None:
        namespace, keys = _pin(b, builtins_of(sample), "builtins")
    return _load(b, namespace, keys, name, name not in b.draft.reassigned)


def store_global(b: Builder) -> list[Value] | None:
    names = b.frame.scope.sample.__globals__
    namespace, keys = _pin(b, names, "globals")
    offset = namespace.offset_of(cast(str, b.instruction.value))
    if offset is None or not gc.is_tracked(names):
        return None
    if layout.DICT_WATCHERS != layout.ABSENT:
        watchers = b.ir.load(I8, b.fn.const(PTR, id(names) + layout.DICT_WATCHERS), 1, heaps.DICT_KEYS)
        if _LAZY_IMPORT is not None and not b.known(b.frame.slots[-1]) & kinds.OTHER:
            watchers = b.ir.binary(AND, watchers, b.fn.const(I8, ~_LAZY_IMPORT_WATCHER))
        b.guard(b.ir.binary(EQ, watchers, b.fn.const(I8, 0)), "unwatched", "the globals were being watched")
    _replace(b, b.ir.offset(keys, offset), heaps.DICT_VALUE)
    return []


def module_attribute(b: Builder, module: Value, name: str) -> Value:
    """`module` is known to be one, but its class can be assigned."""
    if hasattr(types.ModuleType, name):
        raise Declined
    e, pointer = b.ir, b.address_of(module)
    if module.op is not OBJECT:
        found = look_up(b, fields.MODULE_DICT.load(e, pointer), name, f"a module had no `{name}`")
        return _unless_lazy(b, found)
    b.guard(objects.has_type(e, pointer, kinds.MODULE), "module", "a module changed its class")
    namespace, keys = _pin(b, vars(module.aux), "module")
    return _load(b, namespace, keys, name, True)


def _pin(b: Builder, names: dict[str, object], role: str) -> tuple[Namespace, Value]:
    """Guard that no name has come or gone. Gives the address of the dict's keys."""
    namespace = b.draft.unit.namespaces.of(names)
    tries = [b.guess(f"{role} {n}", f"names in the {role} came or went") for n in range(_LAYOUT_TRIES)]
    untried = [guess for guess in tries if not guess.has_failed]
    if namespace.version[0] == 0 or not untried:
        raise Declined
    namespace.layout_guesses.append(untried[0])
    e = b.ir
    keys = fields.DICT_KEYS.load(e, api.pointer_to(e, names))
    expected = e.load(I32, b.fn.const(PTR, namespace.version.buffer_info()[0]), 4, heaps.DICT_KEYS)
    is_same = e.binary(EQ, fields.KEYS_VERSION.load(e, keys), expected)
    return namespace, b.guarded(keys, is_same, untried[0].name, untried[0].words)


def _load(b: Builder, namespace: Namespace, keys: Value, name: str, may_fold: bool) -> Value:
    offset = namespace.offset_of(name)
    if offset is None:
        raise Declined
    address, value = b.ir.offset(keys, offset), namespace.names.get(name)
    kind = registry.kind_of(value)
    guess = b.guess("constant", f"`{name}` was rebound")
    if not may_fold or not is_foldable(value) or b.result_kinds() & kinds.OBJECT & ~kind or guess.has_failed:
        return _unless_lazy(b, b.borrow(address, heaps.DICT_VALUE))
    constant = b.constant(value)
    namespace.constants.append((name, value, guess))
    b.exit_unless(
        b.ir.binary(EQ, b.ir.load(PTR, address, 8, heaps.DICT_VALUE), b.address_of(constant)), guess
    )
    return constant


def _unless_lazy(b: Builder, value: Value) -> Value:
    """Loading a name that was imported lazily must run the import."""
    if _LAZY_IMPORT is not None:
        type_ = fields.TYPE.load(b.ir, b.address_of(value))
        b.guard(b.ir.binary(NE, type_, api.pointer_to(b.ir, _LAZY_IMPORT)), "eager", "an import was lazy")
    return value


def make_cell(b: Builder) -> list[Value]:
    index, cell = b.instruction.arg, b.allocate(molds.CELL, [])
    if b.frame.slots[index] is not b.empty():
        b.set_field(b.address_of(cell), molds.CONTENTS, b.frame.slots[index], kinds.UNBOUND)
    b.set_local(index, cell)
    return []


def copy_free_variables(b: Builder) -> list[Value]:
    count, end = b.instruction.arg, b.profile.bytecode.local_count
    if b.frame.scope.cells is not None:
        b.frame.slots[end - count : end] = b.frame.scope.cells
        return []
    closure = fields.FUNCTION_CLOSURE.load(b.ir, b.address_of(b.frame.scope.function))
    for index in range(count):
        address = b.ir.offset(closure, layout.TUPLE_ITEMS + 8 * index)
        b.frame.slots[end - count + index] = b.borrow(address, heaps.IMMUTABLE, kinds.CELL)
    return []


def _cell(b: Builder) -> Value:
    return b.address_of(b.frame.slots[b.instruction.arg])


def require_bound(b: Builder, value: Value) -> Value:
    """CPython raises the error."""
    if not b.known(value) & kinds.UNBOUND:
        return value
    return b.narrow(value, kinds.OBJECT, b.guess("bound", f"`{b.instruction.value}` was unbound", ENDURE))


def load_cell(b: Builder) -> list[Value]:
    return [require_bound(b, b.get_field(_cell(b), molds.CONTENTS))]


def store_cell(b: Builder) -> list[Value]:
    displaced = _guess_displaced(b, b.get_field(_cell(b), molds.CONTENTS))
    b.set_field(_cell(b), molds.CONTENTS, b.frame.slots[-1], displaced)
    return []


def delete_cell(b: Builder) -> list[Value]:
    load_cell(b)
    b.set_field(_cell(b), molds.CONTENTS, b.empty(), kinds.OBJECT)
    return []


def _guess_displaced(b: Builder, old: Value) -> int:
    """For a store of the top of the stack. A number probably replaces one, whose release can run no code."""
    value, old_kinds = b.frame.slots[-1], kinds.ANYTHING
    guess = b.guess("replaces a number", f"`{b.instruction.value}` had held something other than a number")
    if kinds.within(b.known(value), kinds.NUMBER) and not guess.has_failed:
        old_kinds = b.known(value) | kinds.INT | kinds.FLOAT | kinds.NONE | kinds.UNBOUND
        b.narrow(old, old_kinds, guess)
    return old_kinds


def _replace(b: Builder, address: Value, heap: Heap) -> None:
    value, old_kinds = b.frame.slots[-1], _guess_displaced(b, b.borrow(address, heap, kinds.ANYTHING))
    old = b.ir.load(PTR, address, 8, heap)
    b.ir.store(address, b.share(value), 8, heap)
    b.release(b.adopt(old, old_kinds))
