"""Runs random programs in the interpreter, under lli and on both CPUs, and shrinks any that differ.

python tests/fuzz.py --seed 1000 --count 500
"""

import argparse
import sys
import tempfile
import traceback
from functools import cache, partial
from pathlib import Path

from support import execution, tools
from support.random_ir import Program
from support.random_statements import float_text

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.llvm.reader import read_module
from ophid.llvm.writer import write_module

BATCH = 20

# Each way takes programs, and gives the results of each.


def optimized(text):
    module = read_module(text)
    optimize_module(module, Options(verify=True))
    return write_module(module)


def one_by_one(run):
    def attempt(program):
        try:
            return run(program)
        except Exception:
            return [traceback.format_exc()]

    return lambda programs: [attempt(program) for program in programs]


def under_lli(rewrite, program):
    lines = [
        '@format = constant [5 x i8] c"%ld\\0A\\00"',
        "declare i32 @printf(ptr, ...)",
        "define i32 @main() {",
    ]
    for index, (name, (first, second, number)) in enumerate(program.calls):
        lines.append(
            f"%r{index} = call i64 @{name}(i64 {first}, i64 {second}, double {float_text(number, 'double')})"
        )
        lines.append(f"call i32 (ptr, ...) @printf(ptr @format, i64 %r{index})")
    text = rewrite(Program(program.seed, program.dropped, plain_guards=True).text)
    done = tools.run(tools.lli(), "-O0", "-", input="\n".join([text, *lines, "ret i32 0", "}"]), check=False)
    return [int(line) for line in done.stdout.split()] if done.returncode == 0 else [done.stderr]


def in_memory(level, program):
    return execution.run_in_memory(execution.Job(program.text, program.calls, level))


def as_objects(cpu, level, programs):
    with tempfile.TemporaryDirectory() as directory:
        jobs = [execution.Job(program.text, program.calls, level) for program in programs]
        return execution.run_as_objects(cpu, jobs, Path(directory))


WAYS = {
    "optimized": one_by_one(lambda each: execution.interpret(read_module(optimized(each.text)), each.calls)),
    "lli": one_by_one(partial(under_lli, str)),
    "optimized-lli": one_by_one(partial(under_lli, optimized)),
    **{f"memory-O{level}": one_by_one(partial(in_memory, level)) for level in (0, 2)},
    **{f"{cpu}-O{level}": partial(as_objects, cpu, level) for cpu in tools.CPUS for level in (0, 2)},
}


@cache
def reference(seed, dropped=frozenset()):
    program = Program(seed, dropped)
    results = execution.interpret(read_module(program.text), program.calls)
    assert all(isinstance(result, int) for result in results), f"seed {seed} is not well defined: {results}"
    return results


def differences(way, programs):
    """Each program on which `way` disagrees with the interpreter, with what it gave."""
    outcomes = zip(programs, WAYS[way](programs), strict=True)
    return [(each, results) for each, results in outcomes if results != reference(each.seed, each.dropped)]


def shrink(program, fails):
    """Drop ever smaller runs of keys, for as long as the program still `fails`."""
    size = len(program.keys)
    while size > 1:
        size = (size + 1) // 2
        end = len(program.keys)
        while end > 0:  # From the end, since dropping a key also removes later ones that are nested in it.
            start = max(0, end - size)
            smaller = Program(program.seed, program.dropped | set(program.keys[start:end]))
            if smaller.text == program.text or fails(smaller):
                program = smaller
            end = min(start, len(program.keys))
    return program


def as_file_test(program):
    expected = reference(program.seed, program.dropped)
    lines = [
        f"; EVAL: {name}{tuple(args)} == {result}"
        for (name, args), result in zip(program.calls, expected, strict=True)
    ]
    return "\n".join(["; RUN: ophid opt %s", *lines, program.text])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many programs")
    parser.add_argument(
        "--ways", nargs="+", choices=list(WAYS), default=list(WAYS), metavar="WAY", help=", ".join(WAYS)
    )
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="shrink the first N failures")
    parser.add_argument(
        "--output", type=Path, default=Path("build/fuzz"), help="where failures go, as file tests"
    )
    options = parser.parse_args()
    failures, end = 0, options.seed + options.count
    for first in range(options.seed, end, BATCH):
        programs = [Program(seed) for seed in range(first, min(first + BATCH, end))]
        for way in options.ways:
            for program, results in differences(way, programs):
                failures += 1
                if failures <= options.shrink:
                    program = shrink(program, lambda smaller, way=way: differences(way, [smaller]))
                path = options.output / f"seed{program.seed}-{way}.ll"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(as_file_test(program))
                ending = (
                    results[-1].strip().splitlines()[-1:]
                    if isinstance(results[-1], str)
                    else ["a wrong result"]
                )
                print(f"{path}: {''.join(ending)}", flush=True)
        print(f"seeds {options.seed} to {programs[-1].seed}: {failures} failures", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
