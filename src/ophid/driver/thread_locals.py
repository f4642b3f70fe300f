"""Thread-locals for code in memory, which cannot join the blocks that the dynamic linker lays out.

A module's thread-locals become one block for each thread, found through a pthread key and made on first use.
This runs after the optimiser, which has by then merged and hoisted the pure `thread_addr`s.

    %p = thread_addr @counter   =>   %block = call @ophid.thread_block()
                                     %p = ptradd %block, 16
"""

import ctypes
from ctypes import c_int, c_uint, c_void_p
from functools import partial
from typing import Final, final

from ophid.driver.static_libc import call_libc, define
from ophid.errors import plain_error
from ophid.ir.bits import align_up
from ophid.ir.effects import NO_EFFECTS
from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import LIKELY_WEIGHT, WILL_RETURN, Value
from ophid.ir.module import Module
from ophid.ir.ops import ADD, AND, CALL, NE, PTRADD, PTRTOINT, SUB, THREAD_ADDR, ULT, UNREACHABLE
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import INTERNAL, Symbol, Variable
from ophid.ir.types import I32, I64, PTR, VOID, Type
from ophid.link import libc
from ophid.link.memory import Loaded

_MALLOC_ALIGN: Final = 16
_DESTRUCTOR_ROUNDS: Final = 4  # PTHREAD_DESTRUCTOR_ITERATIONS.
_KEY_MAKERS: Final = ("pthread_key_create", "tss_create")

_key_create: Final = libc.function("pthread_key_create", c_int, c_void_p, c_void_p)
_key_delete: Final = libc.function("pthread_key_delete", c_int, c_uint)
_get_specific: Final = libc.function("pthread_getspecific", c_void_p, c_uint)
_free: Final = libc.function("free", None, c_void_p)


@final
class ThreadLocals:
    """Rewrites the module. Once that is loaded, `attach` makes the key."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._key = Variable(module.unused_name("ophid.thread_key"), 4, 4)
        self._destructor: Function | None = None
        self._offsets: dict[Symbol, int] = {}
        self._size = 8  # The first word counts the rounds of `_define_destructor`.
        self._align = _MALLOC_ALIGN
        variables = [variable for variable in module.variables() if variable.thread_local]
        if not variables:
            return
        for variable in variables:
            if variable.is_emitted:
                self._offsets[variable] = align_up(self._size, variable.align)
                self._size = self._offsets[variable] + max(variable.size, 1)
                self._align = max(self._align, variable.align)
        for alias in module.aliases():
            if alias.thread_local:
                self._offsets[alias] = self._offsets[alias.target] + alias.offset
                del module.symbols[alias.name]
        self._key.linkage = INTERNAL
        self._key.initialized = True
        module.add(self._key)
        finder = self._define_finder(self._define_maker(self._make_templates(variables)))
        if any(name in module.symbols for name in _KEY_MAKERS):
            self._destructor = self._define_destructor()
        for fn in module.functions():
            self._rewrite(fn, finder)

    def attach(self, loaded: Loaded) -> None:
        if not self._offsets:
            return
        key = loaded.addresses[self._key.name]
        destructor = loaded.addresses[self._destructor.name] if self._destructor else libc.find("free")
        if _key_create(key, destructor) != 0:
            raise plain_error("too many libraries with thread-locals are loaded at once", self._module.name)
        loaded.cleanups.append(partial(_release, ctypes.c_uint.from_address(key).value))

    def _make_templates(self, variables: list[Variable]) -> list[Variable]:
        """Turn the initial values into constants. Those that are all zeros need none."""
        templates = []
        for variable in variables:
            if variable.is_emitted and (variable.chunks or variable.pointers):
                variable.thread_local, variable.constant = False, True
                variable.linkage, variable.section = INTERNAL, ""
                templates.append(variable)
            else:
                del self._module.symbols[variable.name]
        return templates

    def _define_finder(self, maker: Function) -> Function:
        out = self._define("ophid.thread_block", PTR, [])
        fn = out.fn
        found, missing = fn.new_block(), fn.new_block()
        memory = call_libc(self._module, out, "pthread_getspecific", PTR, [self._load_key(out)])
        out.branch(out.binary(NE, memory, fn.const(PTR, 0)), found, missing)
        out.block.succs[0].weight = LIKELY_WEIGHT
        out.enter(found)
        out.ret([self._aligned(out, memory)])
        out.enter(missing)
        out.ret([out.call(fn.address(maker), maker.signature, [])])
        return fn

    def _define_maker(self, templates: list[Variable]) -> Function:
        module, out = self._module, self._define("ophid.new_thread_block", PTR, [])
        fn = out.fn
        made, failed = fn.new_block(), fn.new_block()
        size = fn.const(I64, self._size + self._align - _MALLOC_ALIGN)
        memory = call_libc(module, out, "calloc", PTR, [fn.const(I64, 1), size])
        out.branch(out.binary(NE, memory, fn.const(PTR, 0)), made, failed)
        out.enter(made)
        call_libc(module, out, "pthread_setspecific", I32, [self._load_key(out), memory])
        block = self._aligned(out, memory)
        for template in templates:
            copy = out.offset(block, self._offsets[template])
            call_libc(module, out, "memcpy", PTR, [copy, fn.address(template), fn.const(I64, template.size)])
        out.ret([block])
        out.enter(failed)
        call_libc(module, out, "abort", VOID, [])
        out.emit(UNREACHABLE, VOID, [])
        return fn

    def _define_destructor(self) -> Function:
        """The program's own key destructors may use thread-locals, so the block stays until the last round.

        Other programs get plain `free`, which is safe even in a thread that ends while the code is unloaded.
        """
        module, out = self._module, self._define("ophid.end_thread_block", VOID, [PTR])
        fn = out.fn
        memory, stay, go = fn.params[0], fn.new_block(), fn.new_block()
        rounds = out.binary(ADD, out.load(I64, memory, 8), fn.const(I64, 1))
        out.store(memory, rounds, 8)
        out.branch(out.binary(ULT, rounds, fn.const(I64, _DESTRUCTOR_ROUNDS)), stay, go)
        out.enter(stay)
        call_libc(module, out, "pthread_setspecific", I32, [self._load_key(out), memory])
        out.ret([])
        out.enter(go)
        call_libc(module, out, "free", VOID, [memory])
        out.ret([])
        return fn

    def _define(self, name: str, result: Type, params: list[Type]) -> Emitter:
        fn = Function(self._module.unused_name(name), plain_signature(result, params))
        self._module.add(fn)
        return define(fn, result, params)

    def _load_key(self, out: Emitter) -> Value:
        return out.load(I32, out.fn.address(self._key), 4)

    def _aligned(self, out: Emitter, memory: Value) -> Value:
        if self._align == _MALLOC_ALIGN:
            return memory
        negated = out.binary(SUB, out.fn.const(I64, 0), out.pure(PTRTOINT, I64, [memory]))
        return out.pure(PTRADD, PTR, [memory, out.binary(AND, negated, out.fn.const(I64, self._align - 1))])

    def _rewrite(self, fn: Function, finder: Function) -> None:
        for block in fn.blocks:
            call: Value | None = None
            for value in block.instructions():
                if value.op is not THREAD_ADDR:
                    continue
                if value.symbol not in self._offsets:
                    message = f"thread-local {value.symbol} must be defined in this module to run in memory"
                    raise self._module.error(value.loc, message)
                if call is None:
                    call = fn.insert(value, CALL, PTR, [fn.address(finder)])
                    call.aux, call.effects, call.flags = finder.signature, NO_EFFECTS, WILL_RETURN
                offset = fn.const(I64, self._offsets[value.symbol] + value.imm)
                value.replace_with(fn.insert(value, PTRADD, PTR, [call, offset]))


def _release(key: int) -> None:
    """The blocks of other threads that still run cannot be reached from here, and stay allocated."""
    _free(_get_specific(key))
    _key_delete(key)
