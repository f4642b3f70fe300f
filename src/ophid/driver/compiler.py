"""The whole way from a module to native code. Each of these optimises the module, and uses it up."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from ophid.driver.codegen import generate
from ophid.driver.collector import PausedCollector
from ophid.driver.pipeline import optimize_module
from ophid.errors import plain_error
from ophid.ir.module import NO_UNWIND_TABLES
from ophid.link.elf import write_object
from ophid.targets import find_target, host_name, name_in

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ophid.driver.library import Library
    from ophid.driver.options import Options
    from ophid.ir.module import Module
    from ophid.link.image import Image
    from ophid.link.memory import Loaded, Resolver
    from ophid.machine.target import Target


def compile_image(module: Module, target: Target, options: Options) -> Image:
    """Position-independent code, for an object."""
    _check_triple(module, target)
    with PausedCollector():
        optimize_module(module, options)
        return generate(module, target, options, False)


def compile_object(module: Module, target: Target, options: Options) -> bytes:
    with PausedCollector():
        return write_object(compile_image(module, target, options))


def compile_loaded(module: Module, options: Options, resolve: Resolver) -> Loaded:
    """Code in this process, not yet started. What `resolve` does not know comes from the C library."""
    _check_triple(module, _native_target())
    with PausedCollector():
        optimize_module(module, options)
        return _load(module, options, resolve)


def load_optimized(module: Module, options: Options, resolve: Resolver) -> Loaded:
    """The second half of `compile_loaded`, for code that stands in for Python's, which nothing unwinds."""
    module.flags |= NO_UNWIND_TABLES
    return _load(module, options, resolve)


def _load(module: Module, options: Options, resolve: Resolver) -> Loaded:
    # Imported here because they need `ctypes`, which would slow the start of every `ophid cc`.
    from ophid.driver.static_libc import supply_static_libc
    from ophid.driver.thread_locals import ThreadLocals
    from ophid.link import libc
    from ophid.link.memory import Loaded

    target = _native_target()

    def find(name: str) -> int | None:
        address = resolve(name)
        return libc.find(name) if address is None else address

    with PausedCollector():
        supply_static_libc(module, target.architecture, resolve)
        thread_locals = ThreadLocals(module)
        loaded = Loaded(generate(module, target, options, True), find)
        thread_locals.attach(loaded)
    return loaded


def compile_in_memory(module: Module, options: Options, symbols: Mapping[str, object]) -> Library:
    from ophid.driver.library import HostSymbols, Library

    host = HostSymbols(symbols)
    loaded = compile_loaded(module, options, host.addresses.get)
    host.keep_alive(loaded)
    loaded.start()
    return Library(module, loaded)


@cache
def _native_target() -> Target:
    return find_target(host_name()).tuned("native")


def _check_triple(module: Module, target: Target) -> None:
    if name_in(module.triple) not in ("", target.name):
        message = f"this IR is for '{module.triple}', and cannot be compiled for {target.name}"
        raise plain_error(f"{message}: front ends build their target's ABI into the IR", module.name)
