"""NumPy and `array`, which the JIT knows only once the program has imported them.

One whose objects are not laid out as expected stays unknown, and its objects are `OTHER`.
"""

import sys
from typing import Any, Final

from ophid.python import kinds
from ophid.python.cpython import layout, registry
from ophid.python.cpython.memory import read_byte, read_int32, read_word

TYPECODES: Final = "bBhHiIlLqQfd"  # In the native table, the descriptor of each has a bit, in this order.

_SCALARS: Final = {
    kinds.NP_BOOL: "bool_",
    kinds.NP_INT8: "int8",
    kinds.NP_INT16: "int16",
    kinds.NP_INT32: "int32",
    kinds.NP_INT64: "int64",
    kinds.NP_UINT8: "uint8",
    kinds.NP_UINT16: "uint16",
    kinds.NP_UINT32: "uint32",
    kinds.NP_UINT64: "uint64",
    kinds.NP_FLOAT32: "float32",
    kinds.NP_FLOAT64: "float64",
}

_met: Final[dict[str, Any]] = {}
_descriptors: Final[dict[str, int]] = {}


def discover() -> int:
    """Learn what has been imported by now. Returns a number that grows whenever there is something new."""
    for name, learn in ("array", _learn_array), ("numpy", _learn_numpy):
        if name not in _met and _is_imported(name):
            try:
                learn(sys.modules[name])
            except (AttributeError, TypeError, ValueError):
                pass  # The program has a module of its own by that name.
            _met[name] = sys.modules[name]
    return len(_met)


def numpy() -> Any:
    """The module. Only for those who have seen one of its kinds."""
    return _met["numpy"]


def array_descriptor(typecode: str) -> int:
    return _descriptors[typecode]


def _is_imported(name: str) -> bool:
    module = sys.modules.get(name)
    # Any other type might be a lazy module, which a look at its attributes would load.
    return type(module) is type(sys) and not getattr(module.__spec__, "_initializing", False)


def _learn_array(module: Any) -> None:
    if not _is_written_in_c(module.array):
        return
    samples = [module.array(typecode, [1, 2, 3]) for typecode in TYPECODES]
    for sample in samples:
        found = read_word(id(sample) + layout.ARRAY_DATA), read_word(id(sample) + layout.OBJECT_SIZE)
        if found != sample.buffer_info():
            return
    descriptors = [read_word(id(sample) + layout.ARRAY_DESCRIPTOR) for sample in samples]
    if len(set(descriptors)) == len(TYPECODES):
        for index, descriptor in enumerate(descriptors):
            _descriptors[TYPECODES[index]] = descriptor
            registry.enter_in_table(descriptor, 1 << index)
        registry.register(kinds.ARRAY, module.array)


def _learn_numpy(module: Any) -> None:
    # NumPy 1 promotes a mix of Python's and its own scalars by other rules.
    if not _is_written_in_c(module.ndarray) or module.__version__.split(".")[0] != "2":
        return
    scalars = {kind: getattr(module, name) for kind, name in _SCALARS.items()}
    if _is_plain_ndarray(module.ndarray((3, 5), ">i2")) and all(map(_is_plain_scalar, scalars.values())):
        for kind, scalar in scalars.items():
            registry.register(kind, scalar)
        registry.register(kinds.NDARRAY, module.ndarray)


def _is_written_in_c(candidate: object) -> bool:
    immutable_type = 1 << 8
    return type(candidate) is type and candidate.__flags__ & immutable_type != 0


def _is_plain_ndarray(sample: Any) -> bool:
    at, dtype = id(sample), id(sample.dtype)
    return bool(
        read_word(at + layout.NDARRAY_DATA) == sample.__array_interface__["data"][0]
        and read_int32(at + layout.NDARRAY_NDIM) == sample.ndim
        and read_word(at + layout.NDARRAY_DTYPE) == dtype
        and read_word(id(view := sample[0]) + layout.NDARRAY_BASE) == id(view.base)
        and read_int32(at + layout.NDARRAY_FLAGS) == sample.flags.num
        and read_word(read_word(at + layout.NDARRAY_SHAPE) + 8) == sample.shape[1]
        and read_word(read_word(at + layout.NDARRAY_STRIDES)) == sample.strides[0]
        and read_word(dtype + layout.DTYPE_SCALAR_TYPE) == id(sample.dtype.type)
        and read_byte(dtype + layout.DTYPE_BYTE_ORDER) == ord(">")
    )


def _is_plain_scalar(scalar: Any) -> bool:
    sample = scalar(1)
    found = bytes(read_byte(id(sample) + layout.SCALAR_VALUE + index) for index in range(sample.itemsize))
    return bool(scalar.__basicsize__ == layout.SCALAR_VALUE + 8 and found == sample.tobytes())
