"""Eight programs of the installed pyperformance package, each repeated to take about half a second.

Each function here takes the program's module, and returns what to time and what gives its answer afterwards.
"""

import hashlib
import tempfile
from pathlib import Path
from types import SimpleNamespace


def repeated(count, function, *arguments):
    def run():
        for _ in range(count):
            function(*arguments)

    return run


def picture(draw):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.ppm")
        draw(str(path))
        return hashlib.sha256(path.read_bytes()).hexdigest()


def richards(module):
    program = module.Richards()
    return repeated(10, program.run, 1), lambda: program.run(1)


def deltablue(module):
    # It prints a complaint if it goes wrong, and what a program prints is a part of its answer.
    return repeated(100, module.delta_blue, 100), lambda: module.delta_blue(100)


def raytrace(module):
    def draw(path=None):
        module.bench_raytrace(1, module.DEFAULT_WIDTH, module.DEFAULT_HEIGHT, path)

    return draw, lambda: picture(draw)


def chaos(module):
    names = "thickness", "width", "height", "iterations", "rng_seed"
    options = {name: getattr(module, f"DEFAULT_{name.upper()}") for name in names}

    def draw(count, path):
        runner = SimpleNamespace(metadata={}, bench_func=lambda name, *call: repeated(count, *call)())
        module.main(runner, SimpleNamespace(filename=path, **options))

    return lambda: draw(6, None), lambda: picture(lambda path: draw(1, path))


def float_(module):
    return repeated(5, module.benchmark, module.POINTS), lambda: module.benchmark(module.POINTS)


def nbody(module):
    def run():
        module.bench_nbody(5, module.DEFAULT_REFERENCE, module.DEFAULT_ITERATIONS)

    return run, module.report_energy


def fannkuch(module):
    return lambda: module.fannkuch(module.DEFAULT_ARG), lambda: module.fannkuch(7)


def crypto_pyaes(module):
    def encrypt():
        cipher = module.pyaes.AESModeOfOperationCTR(module.KEY)
        return hashlib.sha256(cipher.encrypt(module.CLEARTEXT)).hexdigest()

    return lambda: module.bench_pyaes(5), encrypt


PROGRAMS = {
    f"bm_{program.__name__.rstrip('_')}": program
    for program in (richards, deltablue, raytrace, chaos, float_, nbody, fannkuch, crypto_pyaes)
}
