"""Supplies in memory what a link would take from glibc's `libc_nonshared.a`.

Each is a function that adds an argument and calls one that the shared library does have:

    declare i32 @atexit(ptr)   =>   define internal i32 @atexit(ptr %f) {
                                      %r = call i32 @__cxa_atexit(ptr %f, ptr null, ptr @__dso_handle)
                                      ret i32 %r
                                    }
"""

from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.module import Module
from ophid.ir.signature import plain_signature
from ophid.ir.symbols import INTERNAL, Variable
from ophid.ir.types import I32, PTR, Type
from ophid.link import libc
from ophid.link.image import Architecture
from ophid.link.memory import DSO_HANDLE, Resolver

# These take the handle last, after so many pointers, so that unloading can withdraw what they registered.
_REGISTRARS: Final = {
    "atexit": ("__cxa_atexit", 1),
    "at_quick_exit": ("__cxa_at_quick_exit", 1),
    "pthread_atfork": ("__register_atfork", 3),
}

# Before glibc 2.33 these take the version of `struct stat` first.
_STATS: Final = {
    name + suffix: (versioned + suffix, params)
    for name, versioned, params in [
        ("stat", "__xstat", [PTR, PTR]),
        ("lstat", "__lxstat", [PTR, PTR]),
        ("fstat", "__fxstat", [I32, PTR]),
        ("fstatat", "__fxstatat", [I32, PTR, PTR, I32]),
    ]
    for suffix in ("", "64")
}


def supply_static_libc(module: Module, architecture: Architecture, resolve: Resolver) -> None:
    for name, (callee, count) in _REGISTRARS.items():
        fn = _wanted(module, name, resolve)
        if fn is not None:
            out = define(fn, I32, [PTR] * count)
            handle = module.symbols.setdefault(DSO_HANDLE, Variable(DSO_HANDLE))
            argument = [fn.const(PTR, 0)] if name == "atexit" else []
            out.ret([call_libc(module, out, callee, I32, [*fn.params, *argument, fn.address(handle)])])
    for name, (callee, params) in _STATS.items():
        fn = _wanted(module, name, resolve)
        if fn is not None and libc.find(name) is None:
            out = define(fn, I32, params)
            version = fn.const(I32, architecture.stat_version)
            out.ret([call_libc(module, out, callee, I32, [version, *fn.params])])


def _wanted(module: Module, name: str, resolve: Resolver) -> Function | None:
    fn = module.symbols.get(name)
    return fn if isinstance(fn, Function) and not fn.is_defined and resolve(name) is None else None


def define(fn: Function, result: Type, params: list[Type]) -> Emitter:
    """Start the body of an internal function. Calls made earlier keep their own signatures."""
    fn.signature = plain_signature(result, params)
    fn.linkage = INTERNAL
    fn.visibility = "default"
    return Emitter(fn, fn.begin())


def call_libc(module: Module, out: Emitter, name: str, result: Type, args: list[Value]) -> Value:
    signature = plain_signature(result, [arg.type for arg in args])
    return out.call(out.fn.address(module.declare(libc.OWN_PREFIX + name, signature)), signature, args)
