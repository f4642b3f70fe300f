"""csmith's C programs, on both CPUs, against gcc."""

import random
import tempfile
from pathlib import Path

from support import tools

from campaigns import SKIPPED
from campaigns.reduction import blame, shrink
from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

BATCH = 1
FLAGS = ["-w", "-I/usr/include/csmith"]
SECONDS = 1  # Of CPU time, for gcc's program. Nearly all that take longer never end.
# Leaving features out at random makes the others denser, which finds more than one fixed mixture.
FEATURES = ["arrays", "bitfields", "jumps", "pointers", "structs", "unions", "volatiles", "packed-struct"]
# Shrinking must not bring in undefined behaviour.
STRICT = ["-I/usr/include/csmith", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
STRICT += [f"-Werror={name}" for name in ("uninitialized", "maybe-uninitialized", "return-type", "implicit")]


def generate(seed, folder):
    rng = random.Random(seed)
    options = [f"--no-{feature}" for feature in FEATURES if rng.random() < 0.15]
    if seed % 10:  # One in ten is of csmith's full size.
        options += ["--max-funcs", rng.randint(2, 6), "--max-block-depth", rng.randint(2, 4)]
    return tools.run(tools.find("csmith"), "--seed", seed, *options, cwd=folder).stdout


def output_of(cpu, program, seconds):
    limited = ["sh", "-c", f'ulimit -c 0; ulimit -t {seconds}; exec "$@"', "-", *tools.emulator(cpu), program]
    done = tools.run(*limited, check=False)
    return done.stdout if done.returncode == 0 else None


def expected_output(source, folder, flags=FLAGS):
    built = tools.run(tools.gcc(), *flags, "-x", "c", "-", "-o", folder / "gcc", input=source, check=False)
    return output_of(tools.HOST, folder / "gcc", SECONDS) if built.returncode == 0 else None


def found_output(ir, cpu, options, folder):
    program = tools.link(cpu, [compile_object(read_module(ir), find_target(cpu), options)], folder)
    return output_of(cpu, program, 30 * SECONDS)


def front_end(source, seed, cpu):
    return tools.c_to_ir(source, cpu, tools.CLANG_VERSIONS[seed % len(tools.CLANG_VERSIONS)], FLAGS)


def options_for(seed):
    return Options(level=0 if seed % 16 == 15 else 2, verify=seed % 4 == 1)


def check(seeds):
    return [_check(seed) for seed in seeds]


def _check(seed):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = generate(seed, folder)
        expected = expected_output(source, folder)
        if expected is None:
            return SKIPPED
        for cpu in tools.CPUS:
            found = found_output(front_end(source, seed, cpu), cpu, options_for(seed), folder)
            if found != expected:
                return f"on {cpu}: {found!r}, but gcc gives {expected!r}"
    return None


def reduce(seed):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def differs(source, cpu, options, flags):
            expected = expected_output(source, folder, flags)
            try:
                ir = expected and front_end(source, seed, cpu)
            except tools.Failed:
                return False
            try:
                return bool(ir) and found_output(ir, cpu, options, folder) != expected
            except (Exception, tools.Failed):
                return True

        source = generate(seed, folder)
        cpu = next((cpu for cpu in tools.CPUS if differs(source, cpu, options_for(seed), FLAGS)), tools.HOST)
        lines = source.splitlines(keepends=True)
        small = "".join(shrink(lines, lambda rest: differs("".join(rest), cpu, options_for(seed), STRICT)))
        culprit = blame(lambda options: (differs(small, cpu, options, FLAGS), options.tally))
    return ".c", small, f"on {cpu}, {culprit}"
