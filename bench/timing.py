"""Timing whole processes fairly on a machine that is doing other things too."""

import resource
import subprocess
import sys


def run(command, expected=None):
    """Run a command, check it, and return the CPU seconds that it and its children took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    shown = " ".join(map(str, command))
    if done.returncode != 0:
        sys.exit(f"{shown}\nended with status {done.returncode}:\n{done.stderr.decode(errors='replace')}")
    if expected is not None and done.stdout != expected:
        sys.exit(f"{shown}\nprinted the wrong output")
    return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)


def race(commands, repeats, expected=None):
    """Each command's best time. They take turns, so that a slow spell of the machine hits them alike."""
    rounds = [[run(command, expected) for command in commands] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]
