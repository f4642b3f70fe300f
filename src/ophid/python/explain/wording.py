"""The words for what an instruction became, for why it stayed generic, and for what might help."""

from types import BuiltinFunctionType, FunctionType, MethodDescriptorType

from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.profile import Profile, Seen
from ophid.python.cpython import registry

_ONE_TYPE = "let this line see one type; a function for each type gets its own fast code"
_OUT_OF_LOOP = "if its result does not change, compute it before the loop"
# By some of the words of a guess.
_ADVICE = {
    "of type": _ONE_TYPE,
    "its type": _ONE_TYPE,
    "a type": _ONE_TYPE,
    "exception": "test for the case instead of catching its exception",
    "NumPy integer overflowed": "use a wider dtype, or a Python int with a mask",
    "an integer was": "mask or reduce it (`& 0xFFFFFFFF`, `% m`), so that it stays within 64 bits",
    "overflow": "keep the numbers within 64 bits",
    "contiguous": "pass numpy.ascontiguousarray(a)",
    "dtype": "pass arrays of one dtype and rank",
    "global": "pass a value that changes as an argument, and not in a global",
    "class had changed": "keep counters and other changing values out of the class",
    "attributes that its class": "set every attribute in __init__",
    "another function": "call one function here, or only a few",
    "frame": "keep tracebacks, `locals()` and `sys._getframe` out of hot code",
}
_ARITHMETIC = (opcodes.UNARY, opcodes.BINARY, opcodes.COMPARE)
_ITEMS = (opcodes.LOAD_ITEM, opcodes.STORE_ITEM, opcodes.DELETE_ITEM, opcodes.CONTAINS)
_ATTRIBUTES = (opcodes.LOAD_ATTR, opcodes.LOAD_METHOD, opcodes.STORE_ATTR)


def advice_on_exit(words: str) -> str:
    return next((advice for cause, advice in _ADVICE.items() if cause in words), "")


def became(profile: Profile, instruction: Instruction) -> str:
    """For one that was compiled. Most are not worth a word."""
    opcode = instruction.opcode
    if opcode in _ARITHMETIC:
        seen = _subject(profile, instruction).kinds | profile.operand(instruction.site, 1).kinds
        if seen & kinds.INT_BIG:
            return "CPython's big-integer routines"
        if kinds.within(seen, kinds.NUMBER):
            return "float arithmetic" if seen & (kinds.FLOAT | kinds.NP_FLOAT) else "integer arithmetic"
    names = " or ".join(_type_names(_subject(profile, instruction)))
    if opcode in _ITEMS and names:
        return f"direct {names} access"
    if opcode in _ATTRIBUTES and opcode is not opcodes.LOAD_METHOD and names not in ("", "module"):
        return f"direct attributes of {names}"
    if opcode is opcodes.GET_ITER and names:
        return f"loop over {names}"
    callee = profile.callee(instruction.site) if opcode is opcodes.CALL else None
    is_built_in = issubclass(type(callee), (BuiltinFunctionType, MethodDescriptorType))
    return f"{_name_of(callee)} built in" if is_built_in else ""


def why_generic(profile: Profile, instruction: Instruction) -> tuple[str, str]:
    """The reason, and advice."""
    opcode, site = instruction.opcode, instruction.site
    if opcode is opcodes.CALL:
        callee = profile.callee(site)
        if callee is None:
            return "it calls many different functions", _ADVICE["another function"]
        if isinstance(callee, FunctionType):
            return (
                f"{_name_of(callee)} could not be inlined or called directly",
                "see what explain says of it",
            )
        return f"{_name_of(callee)} is C code, which may run any Python code", _OUT_OF_LOOP
    if opcode is opcodes.CALL_STAR:
        return "a call with * or ** is made by CPython", "spell out the arguments"
    if opcode in (opcodes.LOAD_NAME, opcodes.STORE_NAME, opcodes.STORE_GLOBAL):
        return f"`{instruction.value}` lives in a dictionary", "move the loop into a function, with locals"
    types = _type_names(_subject(profile, instruction))
    what = f"`{instruction.value}`" if opcode in _ARITHMETIC else instruction.name.lower().replace("_", " ")
    if opcode in _ATTRIBUTES:
        what = f"the attribute `{instruction.value}`"
    if len(types) > 1 or types == ["many classes"]:
        return f"{what} has met {', '.join(types)}", _ONE_TYPE
    if types == ["ndarray"]:
        return (
            f"{what} on a whole array is NumPy's own work",
            "for small arrays, a loop over elements is faster",
        )
    if opcode in _ARITHMETIC:
        types = list(dict.fromkeys(types + _type_names(profile.operand(site, 1))))
    advice = "ints, floats, the builtin containers and plain Python classes have fast forms" if types else ""
    return f"{what} has no fast form" + (f" for {' and '.join(types)}" if types else ""), advice


def _subject(profile: Profile, instruction: Instruction) -> Seen:
    is_second = instruction.opcode in (opcodes.STORE_ITEM, opcodes.STORE_ATTR, opcodes.CONTAINS)
    return profile.operand(instruction.site, int(is_second))


def _type_names(seen: Seen) -> list[str]:
    names = [_name_of(each) for each in registry.types_of(seen.kinds & ~kinds.OTHER)]
    if seen.kinds & kinds.OTHER:
        names += [_name_of(each) for each in seen.classes or seen.class_objects] or ["many classes"]
    return list(dict.fromkeys(names))


def _name_of(thing: object) -> str:
    if issubclass(type(thing), type):  # Its metaclass must not be asked.
        return str(vars(type)["__name__"].__get__(thing))
    return str(getattr(thing, "__name__", type(thing).__name__))
