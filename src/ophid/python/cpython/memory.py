"""This process's memory, as Python sees it. Nothing here checks an address."""

import ctypes
import sys
from _thread import _local, get_ident

from ophid.python.cpython import layout

PTHREAD_ATTRIBUTES_SIZE = 64  # At most.

_this_thread = _local()


def read_word(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value


def read_int32(address: int) -> int:
    return ctypes.c_int32.from_address(address).value


def read_byte(address: int) -> int:
    return ctypes.c_uint8.from_address(address).value


def read_object(address: int) -> object:
    """What a word or a frame's slot points to; None if it is empty."""
    pointer = ctypes.c_uint64(read_word(address) & ~1)
    return ctypes.py_object.from_buffer(pointer).value if pointer else None


def write_word(address: int, word: int) -> None:
    ctypes.c_uint64.from_address(address).value = word


def write_int32(address: int, number: int) -> None:
    ctypes.c_int32.from_address(address).value = number


def symbol_address(name: str) -> int:
    """Of a function or variable that CPython exports, or that a library which it links does, like `pow`."""
    return ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, name))


def thread_state() -> int:
    address: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(symbol_address("PyThreadState_Get"))()
    return address


def stack_size() -> int:
    """That of this thread, in bytes."""
    if not hasattr(_this_thread, "stack_size"):
        attributes, size = ctypes.create_string_buffer(PTHREAD_ATTRIBUTES_SIZE), ctypes.c_size_t()
        if ctypes.pythonapi.pthread_getattr_np(ctypes.c_ulong(get_ident()), attributes) == 0:
            ctypes.pythonapi.pthread_attr_getstacksize(attributes, ctypes.byref(size))
            ctypes.pythonapi.pthread_attr_destroy(attributes)
        _this_thread.stack_size = size.value
    return int(_this_thread.stack_size)


def forget_depth() -> None:
    """Let the caller's callees have the whole recursion limit. Two frames, this and the next, will return."""
    write_int32(thread_state() + layout.THREAD_DEPTH_LEFT, sys.getrecursionlimit() - 2)
