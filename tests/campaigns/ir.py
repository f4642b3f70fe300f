"""Random IR with irreducible loops, wide phis and high register pressure, against the interpreter and lli."""

import re
import tempfile
from functools import cache, partial
from pathlib import Path

from support import execution, tools
from support.random_ir import Program
from support.random_statements import float_text

from campaigns.reduction import blame, shrink
from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.llvm.reader import read_module
from ophid.llvm.writer import write_module

BATCH = 25

# Each way takes programs and a maker of options, and gives the results of each program.


def optimized(text, options):
    module = read_module(text)
    optimize_module(module, options)
    return write_module(module)


def interpreted(programs, options):
    return [
        execution.interpret(read_module(optimized(each.text, options())), each.calls) for each in programs
    ]


def under_lli(rewrite, programs, options):
    """One run for them all, since lli is slow to start."""
    main = ['@format = constant [5 x i8] c"%ld\\0A\\00"', "declare i32 @printf(ptr, ...)"]
    calls, flags = [], ["-O0", "-jit-kind=mcjit"]
    with tempfile.TemporaryDirectory() as folder:
        for number, program in enumerate(programs):
            text = rewrite(Program(program.seed, program.dropped, plain_guards=True).text, options())
            path = Path(folder, f"{number}.ll")
            path.write_text(re.sub(r"@(entry|f\d|left|pointers|typed\.i32|trace)\b", rf"@\1.{number}", text))
            flags.append(f"-extra-module={path}")
            main.append(f"declare i64 @entry.{number}(i64, i64, double)")
            for name, (first, second, third) in program.calls:
                arguments = f"i64 {first}, i64 {second}, double {float_text(third, 'double')}"
                calls.append(f"%r{len(calls)} = call i64 @{name}.{number}({arguments})")
                calls.append(f"call i32 (ptr, ...) @printf(ptr @format, i64 %r{len(calls) - 1})")
        text = "\n".join([*main, "define i32 @main() {", *calls, "ret i32 0", "}"])
        lines = iter(tools.run(tools.lli(), *flags, "-", input=text).stdout.split())
    return [[int(next(lines)) for _ in program.calls] for program in programs]


def _jobs(programs, options):
    return [execution.Job(program.text, program.calls, options=options()) for program in programs]


def in_memory(programs, options):
    return [execution.run_in_memory(job) for job in _jobs(programs, options)]


def as_objects(cpu, programs, options):
    with tempfile.TemporaryDirectory() as folder:
        return execution.run_as_objects(cpu, _jobs(programs, options), Path(folder))


WAYS = {
    "lli": (partial(under_lli, lambda text, options: text), 0),
    "optimized": (interpreted, 2),
    "optimized-lli": (partial(under_lli, optimized), 2),
    **{f"memory-O{level}": (in_memory, level) for level in (0, 2)},
    **{f"{cpu}-O{level}": (partial(as_objects, cpu), level) for cpu in tools.CPUS for level in (0, 2)},
}
# The interpreter and lli judge every program, and ophid compiles it in one of these ways, by turns.
TURNS = [*[f"{cpu}-O2" for cpu in tools.CPUS] * 5, "memory-O2", *list(WAYS)[1:]]


@cache
def reference(seed, dropped=frozenset()):
    program = Program(seed, dropped)
    results = execution.interpret(read_module(program.text), program.calls)
    assert all(isinstance(result, int) for result in results), f"seed {seed} is not well defined: {results}"
    return results


def differences(way, programs, options=None, verify=True):
    """For each program, None, or what `way` gave where the interpreter disagrees."""
    run, level = WAYS[way]
    outcomes = run(programs, lambda: options or Options(level, verify=verify))
    return [
        None if found == reference(each.seed, each.dropped) else f"{way}: {found[-1]}"
        for each, found in zip(programs, outcomes, strict=True)
    ]


def way_of(seed):
    return TURNS[seed // BATCH % len(TURNS)]


def check(seeds):
    programs, found = [Program(seed) for seed in seeds], {}
    for way in dict.fromkeys(map(way_of, seeds)):
        some = [each for each in programs if way_of(each.seed) == way]
        found.update(zip(some, differences(way, some, verify=some[0].seed // BATCH % 5 == 0), strict=True))
    return [
        judged or found[each] for each, judged in zip(programs, differences("lli", programs), strict=True)
    ]


def smallest(seed, fails):
    keys = Program(seed).keys

    def keeping(kept):
        return Program(seed, frozenset(keys).difference(kept))

    return keeping(shrink(keys, lambda kept: fails(keeping(kept))))


def reduce(seed):
    """The case is a file test."""
    way = "lli" if differences("lli", [Program(seed)])[0] else way_of(seed)

    def fails(program, options=None):
        try:
            return differences(way, [program], options)[0] is not None
        except (Exception, tools.Failed):
            return True

    small = smallest(seed, fails)
    expected = zip(small.calls, reference(small.seed, small.dropped), strict=True)
    lines = [f"; EVAL: {name}{tuple(args)} == {result}" for (name, args), result in expected]
    way = way.replace("memory", tools.HOST)  # A child process would keep the count of steps to itself.
    culprit = blame(lambda options: (fails(small, options), options.tally))
    return ".ll", "\n".join(["; RUN: ophid opt %s", *lines, small.text]), f"{way}: {culprit}"
