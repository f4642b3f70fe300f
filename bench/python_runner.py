"""Runs one Python program under one engine, and prints its answer and its CPU times as JSON.

usage: python_runner.py plain|ophid|numba PROGRAM.py REPEATS

PyPy runs this too, so it keeps to Python 3.9.
"""

import contextlib
import importlib.util
import io
import json
import sys
import time
from pathlib import Path
from types import FunctionType, SimpleNamespace

from pyperformance_programs import PROGRAMS


def speed_up(engine, module):
    if engine == "ophid":
        import ophid

        ophid.jit(module)
    elif engine == "numba":
        import numba

        for name, function in list(vars(module).items()):
            if isinstance(function, FunctionType) and name != "setup":
                setattr(module, name, numba.njit(boundscheck=True)(function))


def load(path):
    """The module, what to time, and what gives the rest of its answer."""
    sys.modules["pyperf"] = SimpleNamespace(perf_counter=lambda: 0.0)  # All that they use of it.
    spec = importlib.util.spec_from_file_location("workload", path)
    module = sys.modules["workload"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if Path(path).parent.name in PROGRAMS:
        return (module, *PROGRAMS[Path(path).parent.name](module))
    arguments = module.setup()
    return module, lambda: module.run(*arguments), lambda: None


def measure(engine, path, repeats):
    module, run, finish = load(path)
    start = time.process_time()
    speed_up(engine, module)
    answers = {repr(run())}
    first = time.process_time() - start
    steady = []
    for _ in range(int(repeats)):
        start = time.process_time()
        answers.add(repr(run()))
        steady.append(time.process_time() - start)
    return {"answer": f"{' or '.join(sorted(answers))}; {finish()!r}", "first": first, "steady": min(steady)}


if __name__ == "__main__":
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        result = measure(*sys.argv[1:])
    result["answer"] += printed.getvalue()
    print(json.dumps(result))
