"""Runs one Python workload under one engine, and prints its answer and its CPU times as JSON.

usage: python_runner.py cpython|ophid|numba WORKLOAD.py REPEATS
"""

import importlib.util
import json
import sys
import time
from types import FunctionType


def speed_up(engine, module):
    if engine == "ophid":
        import ophid

        ophid.jit(module)
    elif engine == "numba":
        import numba

        for name, function in list(vars(module).items()):
            if isinstance(function, FunctionType) and name != "setup":
                setattr(module, name, numba.njit(boundscheck=True)(function))


def main(engine, path, repeats):
    spec = importlib.util.spec_from_file_location("workload", path)
    module = sys.modules["workload"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    arguments = module.setup()

    start = time.process_time()
    speed_up(engine, module)
    answers = {repr(module.run(*arguments))}
    first = time.process_time() - start
    steady = []
    for _ in range(int(repeats)):
        start = time.process_time()
        answers.add(repr(module.run(*arguments)))
        steady.append(time.process_time() - start)
    print(json.dumps({"answer": " or ".join(sorted(answers)), "first": first, "steady": min(steady)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
