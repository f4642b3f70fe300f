"""Runs the same calls on a module in every way that there is, so that the results can be compared.

A run gives a list with one result for each call, in the form of `canonical`. If it stops early, the list
ends with a string that says why. The calls of one run share the module's globals.
"""

import faulthandler
import math
import os
import pickle
import signal
import struct
import traceback
from dataclasses import dataclass

from ophid.driver.options import Options
from ophid.ir.bits import float_bits, float_value, unsigned, wrap
from ophid.ir.interpreter import Interpreter, Stopped, UndefinedBehavior
from ophid.ir.signature import SCALAR, ZEROEXT
from ophid.ir.types import F32, F64, I1
from ophid.llvm.reader import read_module
from support import tools

PATIENCE = 60  # Seconds before a run counts as hung.


@dataclass
class Job:
    text: str
    calls: list  # Of (name, arguments).
    level: int = 2
    options: Options | None = None  # In place of the level, and of the verifier.

    def chosen_options(self):
        return self.options or Options(level=self.level, verify=True)


def canonical(result, signature):
    """A signed integer, or the `repr` of a float, which tells -0.0 from 0.0 but no NaNs apart."""
    if not signature.result_types:
        return None
    (type_,) = signature.result_types
    if type_.is_float:
        return repr(float_value(float_bits(float(result), type_), type_))
    number = wrap(int(result or 0), signature.result.shape.bits)
    return -number if type_ is I1 else number


def signature_of(module, name):
    signature = module.symbols[name].signature
    kinds = {param.shape.kind for param in [signature.result, *signature.params]}
    assert kinds == {SCALAR}, f"@{name} takes or returns more than scalars: call it through another function"
    return signature


# The interpreter.


def interpret(module, calls, steps=10_000_000):
    results = []
    try:
        interpreter = interpreter_with_libc(module, steps)
        for name, args in calls:
            results.append(canonical(interpreter.call(name, args), signature_of(module, name)))
    except (UndefinedBehavior, Stopped) as error:
        results.append(f"{type(error).__name__}: {error}")
    return results


def interpreter_with_libc(module, steps=10_000_000):
    """It has the parts of the C library that tests call, or that the compiler calls for them."""
    cpu = next((cpu for cpu in tools.CPUS if module.triple.startswith(cpu)), tools.HOST)
    interpreter = Interpreter(module, steps=steps, va_list=_VA_LISTS[cpu])
    memory = interpreter.memory

    def string_length(address):
        length = 0
        while memory.read(address + length, 1) != b"\0":
            length += 1
        return length

    def compare(left, right, size):
        left, right = memory.read(left, size), memory.read(right, size)
        return (left > right) - (left < right)

    interpreter.host.update(
        malloc=memory.allocate,
        calloc=lambda count, size: memory.allocate(count * size, zeroed=True),
        free=lambda address: address and memory.free(address),
        memcpy=lambda to, source, size: memory.copy(to, source, size) or to,
        memmove=lambda to, source, size: memory.copy(to, source, size) or to,
        memset=lambda to, byte, size: memory.write(to, bytes([byte & 255]) * size) or to,
        memcmp=compare,
        strlen=string_length,
        abs=abs,
        labs=abs,
    )
    for name, function in _MATH.items():
        interpreter.host[name] = interpreter.host[name + "f"] = function
    return interpreter


def _rounding(to_integer):
    return lambda x: math.copysign(to_integer(x), x) if math.isfinite(x) else x


_MATH = {
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "trunc": _rounding(math.trunc),
    "rint": _rounding(round),
    "nearbyint": _rounding(round),
    "round": _rounding(lambda x: math.floor(abs(x)) + (abs(x) % 1 >= 0.5)),
    "sqrt": lambda x: math.nan if x < 0 else math.sqrt(x),
    "fmod": lambda x, y: math.nan if y == 0 or math.isinf(x) else math.fmod(x, y),
    "fmin": lambda x, y: y if math.isnan(x) or y < x else x,
    "fmax": lambda x, y: y if math.isnan(x) or y > x else x,
    "fabs": abs,
    "copysign": math.copysign,
}
# Each says that the argument registers are used up.
_VA_LISTS = {
    "x86_64": lambda stack: struct.pack("<IIQQ", 48, 176, stack, 0),
    "aarch64": lambda stack: struct.pack("<QQQii", stack, 0, 0, 0, 0),
}


# In memory.


def run_in_memory(job):
    """In a child process, so that wrong code fails one test and no more."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            faulthandler.disable()
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(PATIENCE)
            with open(writer, "wb") as pipe:
                pickle.dump(_call_in_memory(job), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    status = os.waitpid(child, 0)[1]
    return pickle.loads(answer) if answer else [f"ended with status {os.waitstatus_to_exitcode(status)}"]


def _call_in_memory(job):
    from ophid.driver.compiler import compile_in_memory

    try:
        module = read_module(job.text)
        signatures = [signature_of(module, name) for name, _ in job.calls]
        library = compile_in_memory(module, job.chosen_options(), {})
        return [
            canonical(library[name](*_in_range(args, signature)), signature)
            for (name, args), signature in zip(job.calls, signatures, strict=True)
        ]
    except Exception:
        return [traceback.format_exc()]


def _in_range(args, signature):
    return [
        float(arg) if type_.is_float else unsigned(wrap(int(arg), type_.bits), type_.bits)
        for arg, type_ in zip(args, signature.param_types, strict=True)
    ]


# As objects.

_HARNESS = """
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define AS(type, bits) ((union { uint64_t in; type out; }){bits}.out)
#define BITS(type, value) ((union { type in; uint64_t out; }){value}.out)

static void show(int job, uint64_t bits) { dprintf(3, "%d %lu\\n", job, bits); }

static void run(int job, void (*calls)(void)) {
    int status;
    if (fork() == 0) {
        alarm(PATIENCE);
        calls();
        _exit(0);
    }
    wait(&status);
    if (status != 0) dprintf(3, "%d ended with wait status %d\\n", job, status);
}
"""


def run_as_objects(cpu, jobs, directory):
    """The results of each job. One program holds them all, since linking and qemu are slow to start."""
    results = [[] for _ in jobs]
    objects, harness, signatures = [], [f"#define PATIENCE {PATIENCE}", _HARNESS], {}
    for number, job in enumerate(jobs):
        try:
            module = read_module(job.text)
            called = [signature_of(module, name) for name, _ in job.calls]
            source = _callers(number, job, called, _rename(module, f"job{number}_"))
            objects.append(_compile_object(module, cpu, job.chosen_options()))
        except Exception:
            results[number].append(traceback.format_exc())
        else:
            harness.append(source)
            signatures[number] = called
    runs = "".join(f"run({number}, calls{number}); " for number in signatures)
    harness.append(f"int main(void) {{ dup2(1, 3); dup2(2, 1); {runs}}}")
    # A file may declare functions that none of its calls reach.
    flags = ["-Wl,--unresolved-symbols=ignore-all", "-Wl,-z,lazy"]
    output = tools.link_and_run(cpu, ["\n".join(harness), *objects], directory, flags).stdout
    for line in output.splitlines():
        number, answer = line.split(" ", 1)
        found = results[int(number)]
        found.append(
            _from_bits(int(answer), signatures[int(number)][len(found)]) if answer.isdigit() else answer
        )
    return results


def _compile_object(module, cpu, options):
    from ophid.driver.compiler import compile_object
    from ophid.targets import find_target

    return compile_object(module, find_target(cpu), options)


def _rename(module, prefix):
    """Make the module's definitions unique in the program. Returns the new names, by the old."""
    for number, symbol in enumerate(module.symbols.values()):
        if symbol.is_emitted:
            symbol.name = f"{prefix}{number}"
    names = {name: symbol.name for name, symbol in module.symbols.items()}
    module.symbols = {symbol.name: symbol for symbol in module.symbols.values()}
    return names


def _callers(number, job, signatures, names):
    lines = [f"static void calls{number}(void) {{"]
    for (name, args), signature in zip(job.calls, signatures, strict=True):
        types = [_c_type(param) for param in signature.params]
        result = _c_type(signature.result)
        values = [
            f"AS({c_type}, {float_bits(arg, type_) % 2**64 if type_.is_float else arg}u)"
            for c_type, type_, arg in zip(
                types, signature.param_types, _in_range(args, signature), strict=True
            )
        ]
        call = f"{names[name]}({', '.join(values)})"
        lines.append(f"    {result} {names[name]}({', '.join(types) or 'void'});")
        lines.append(
            f"    show({number}, {f'({call}, 0)' if result == 'void' else f'BITS({result}, {call})'});"
        )
    return "\n".join([*lines, "}"])


def _c_type(param):
    if not param.shape.scalars:
        return "void"
    (type_,) = param.shape.scalars
    if type_.is_float:
        return {F32: "float", F64: "double"}[type_]
    return f"{'u' if type_ is I1 or param.attributes & ZEROEXT else ''}int{8 * type_.size}_t"


def _from_bits(bits, signature):
    type_ = signature.call_type
    return canonical(float_value(wrap(bits, type_.bits), type_) if type_.is_float else bits, signature)
