"""Vectorised C: against gcc on each vector unit, and against the scalar loop in the interpreter."""

import random
from types import SimpleNamespace

import pytest
from support import tools
from support.random_dense_c import FLAGS, FLOATS, INTEGERS, UNITS, Kernel, run

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.ir.clone import clone_module
from ophid.ir.interpreter import Interpreter
from ophid.ir.verifier import verify_fully
from ophid.llvm.reader import read_module
from ophid.opt.vectorize import loops
from ophid.targets import find_target


@pytest.mark.parametrize(("unit", "first"), [("sse2", 0), ("avx2", 30), ("neon", 60)])
def test_random_loops_do_what_gcc_makes_them_do(unit, first, tmp_path):
    wrong, vectorized = run([Kernel(seed) for seed in range(first, first + 30)], unit, tmp_path)
    assert wrong == {}
    assert vectorized >= 10


def handmade(number, types, body, may_overlap=False):
    arrays = "".join(f"{type_} *{name}, " for type_, name in zip(types, "abc", strict=True))
    text = f"uint64_t NAME({number})({arrays}long n, long p, double x) {{ {body} }}\n"
    return SimpleNamespace(seed=number, text=text, types=types, may_overlap=may_overlap, reach=0)


def written(number, types, trip):
    loop = f"for (int i = 0; i < n; i++) {{ {trip}; }}"
    return handmade(number, types, f"{types[2]} s = p; {loop} return {0 if types[2] in FLOATS else 's'};")


def table():
    """Each operation on each type, several to a loop."""
    tests = " + ".join(f"(a[i] {op} b[i]) * {1 << bit}" for bit, op in enumerate(["<", "<=", "==", "!="]))
    for type_ in INTEGERS:
        wide = "(uint64_t)" if "64" in type_ else "(uint32_t)"
        for body in [
            f"c[i] = {wide}a[i] * b[i] - (a[i] >> 3) + ({wide}b[i] << 5)",
            f"c[i] = {tests}",
            f"c[i] = (a[i] < b[i] ? a[i] : b[i]) ^ (a[i] > 9 ? a[i] : 9) ^ (b[i] < 0 ? -{wide}b[i] : b[i])",
            "if (a[i] > s) s = a[i]",
        ]:
            yield [type_] * 3, body
        yield [type_, type_, "int64_t"], "s += (uint64_t)a[i] - b[i]"
        yield ["int64_t", "int16_t", type_], "c[i] = a[i] ^ b[i]"
        yield [type_, type_, "double"], "c[i] = a[i]" if type_ != "uint64_t" else "c[i] = (long)a[i]"
    for type_ in FLOATS:
        yield [type_] * 3, "c[i] = -a[i] / b[i] + __builtin_fabs(a[i]) * __builtin_sqrt(b[i])"
        yield [type_] * 3, "c[i] = (a[i] < b[i] ? a[i] : b[i]) - (a[i] > 1 ? a[i] : 1)"
        yield [type_, type_, "int32_t"], f"c[i] = {tests} + 16 * __builtin_islessgreater(a[i], b[i])"
        yield [type_, type_, "int16_t"], "c[i] = __builtin_isunordered(a[i], b[i]) ? 7 : b[i] > 9 & b[i] < 99"
        yield [type_, "int32_t", "int32_t"], f"{type_} t = (b[i] >> 8) / 3.0f; c[i] = t"
    yield ["uint8_t"] * 3, "c[i] = (a[i] * 77 + b[i] * 150) / 255 + a[i] % 10"
    yield ["int16_t", "int16_t", "int32_t"], "c[i] = a[i] / 7 + (c[i] >> (p & 15))"


@pytest.mark.parametrize("unit", UNITS)
def test_each_operation_on_each_type(unit, tmp_path):
    kernels = [written(number, types, body) for number, (types, body) in enumerate(table())]
    wrong, vectorized = run(kernels, unit, tmp_path)
    assert wrong == {}
    # The rest multiply or compare 64 bits, which would not pay.
    assert vectorized >= len(kernels) - {"sse2": 7, "avx2": 0, "neon": 2}[unit]


# Whole bodies, for the ways into and out of a loop. The arrays are `uint32_t`, `uint32_t` and `uint8_t`.
SHAPES = [
    "int i = 0; uint32_t t = 0; for (; i < n; i++) { t = a[i] * 3; b[i] = t; } return i + t * 100ul;",
    "int i = 0; uint32_t t = 0; for (; i < n; i++) b[i] = (t = a[i] * 3) + 1; return i < 1 ? 0 : t;",
    "uint32_t *end = a + n; while (a < end) *b++ = *a++ + 1; return end - a;",
    "uint32_t *from = a + n; b += n; while (from != a) *--b = *--from >> 1; return 0;",
    "long i = 0; for (; i < n; i++) { if (i >= (p & 127)) return i + 1000; b[i] = a[i]; } return i;",
    "long i = 0, j = n; for (; i < n && j > (p & 31); i++, j--) b[i] = a[i] + j; return i * 1000 + j;",
    "uint32_t s = 0; for (int r = 0; r < 3; r++) for (int i = r; i < n; i++) s += b[i] ^= s & 0; return s;",
    "uint32_t s = 1; for (int i = 0; i < n; i++) s += a[i]; for (int i = 0; i < n; i++) b[i] ^= s; return s;",
    "long i = 0; for (; i < n / 2; i++) b[i] = 1; for (; i < n; i++) b[i] = a[i]; return i;",
    "for (int i = 0; i < n; i++) b[i] += a[0] + c[n - 1]; return 0;",
    "for (int i = 0; i < n; i++) { uint32_t t = a[i]; a[i] = b[i]; b[i] = t; } return 0;",
    "for (int i = 0; i < n; i++) { a[i] = i; b[i] = 5; a[i] += c[i]; } return 0;",
    "for (int i = 0; i + 9 < n; i++) a[i + 9] = a[i] + 1; return 0;",
    "for (int i = 0; i + 3 < n; i++) { a[i] = b[i]; a[i + 3] = i; } return 0;",
    "for (int i = n - 1; i > 8; i--) a[i - 9] = a[i] + i; return 0;",
    "uint32_t x1 = 1, x2 = 2; for (int i = n; i--;) { b[i] = x1 - x2; x2 = x1; x1 = a[i]; } return x1 ^ x2;",
    "uint32_t k = p; for (int i = 0; i < n; i++) { b[i] = a[i] + k; k = 7; } return k;",
    "uint8_t k = p; for (int i = 0; i < n; i++) { b[i] = k; k += 3; } return k;",
    "unsigned k = -40; for (int i = 0; i < n; i++, k++) b[i] = (uint64_t)k * 3 >> 30; return k;",
    "for (unsigned i = -n - 1; i != -1u; i++) c[i + n + 1 & 0xFFFFFFFF] ^= i; return 0;",
    "for (long i = 0, j = 0; j < 3 * n; i++, j += 3) b[i] = j; return 0;",
    "for (int i = 0; i < n; i++) if (i < (p & 63)) b[i] = a[i]; else b[i] = 0; return 0;",
    "uint32_t m = 0; for (int i = 0; i < n; i++) m = c[i] > (int)p ? m + 1 : m; return m;",
    "for (int i = 0; i < n; i++) b[i] = (int)a[i] >> 28 & 7 ^ (uint32_t)(int8_t)c[i] >> 27; return 0;",
    "int seen = p & 1; for (int i = 0; i < n; i++) if (c[i] == 200) seen = 7; return seen;",
    "uint32_t m = p << 24, k = 0; for (int i = 0; i < n; i++) if (a[i] > m) m = a[i], k = 5; return m ^ k;",
    "if (n >= 64) for (int i = 0; i < 64; i++) c[i] ^= a[i]; return 0;",
    "if (n >= 37) for (int i = 0; i < 37; i++) b[i] -= c[i]; return 0;",
]


@pytest.mark.parametrize("unit", UNITS)
def test_each_shape_of_loop(unit, tmp_path):
    types = ["uint32_t", "uint32_t", "uint8_t"]
    kernels = [handmade(number, types, body, True) for number, body in enumerate(SHAPES)]
    wrong, vectorized = run(kernels, unit, tmp_path)
    assert wrong == {}
    assert vectorized >= len(SHAPES) - 3


def test_long_chains_of_arithmetic(tmp_path):
    delays = range(16)
    bodies = [
        "for (int i = 0; i < n; i++) { int t = a[i]; " + "t = t / 7 ^ (int)p; " * 80 + "b[i] = t; }",
        "for (int i = 0; i < n; i++) { int t = i; " + "t = t / 7 ^ (int)p; " * 80 + "b[i] = t; }",
        "".join(f"int r{k} = p; " for k in delays)
        + "for (int i = 0; i < n; i++) { b[i] = r0; "
        + "".join(f"r{k} = ((r{k + 1} / 7 ^ 999) / 5 ^ 777) / 3 ^ -555; " for k in delays[:-1])
        + "r15 = a[i]; }",
        "for (long i = 0; i < n; i++) { uint64_t j = (unsigned)(i + n), k = (unsigned)(i + p); "
        + "j += k, k += j; " * 40
        + "if (k == 5) break; b[i] = a[i]; }",
    ]
    kernels = [handmade(number, ["int32_t"] * 3, f"{body} return 0;") for number, body in enumerate(bodies)]
    assert run(kernels, "sse2", tmp_path)[0] == {}


def test_a_mask_that_depends_on_its_own_load(tmp_path):
    trips = [
        "int t = 0; if (c[i] & 1) t = a[i]; if (t > (int)p) b[i] = a[i]",
        "int t = p; if (c[i] & 1) t = a[i]; if (t > 3) a[i] = 1",
        "int t = 1; if (c[i] & 1) t = a[i]; if (c[i] & 2) t ^= b[i]; if (t & 4) c[i] = a[i] ^ b[i]",
        "int t = 0; if (c[i] & 1) t = a[i]; if (s & 1) b[i] = a[i]; s = t",
    ]
    kernels = [written(number, ["int32_t"] * 3, trip) for number, trip in enumerate(trips)]
    assert run(kernels, "avx2", tmp_path)[0] == {}


@pytest.mark.parametrize("unit", UNITS)
def test_the_interpreter_finds_no_stray_access_or_broken_promise(unit):
    kernels = [each for each in map(Kernel, range(100, 130)) if set(each.types) <= set(INTEGERS)]
    source = "#include <stdint.h>\n#define NAME(n) f##n\n" + "".join(each.text for each in kernels)
    scalar = read_module(tools.c_to_ir(source, flags=FLAGS))
    optimize_module(scalar, Options())
    vector, (cpu, march) = clone_module(scalar), UNITS[unit]
    vectorized = 0
    for kernel in kernels:
        fn = vector.symbols[f"f{kernel.seed}"]
        loops.vectorize_loops(find_target(cpu).tuned(march).vector_unit(), fn)
        verify_fully(fn)
        if fn.tally.taken:
            vectorized += 1
            assert interpreted(vector, kernel, 67) == interpreted(scalar, kernel, 67), kernel.text
    assert vectorized >= 5


def interpreted(module, kernel, count):
    rng, interpreter = random.Random(kernel.seed), Interpreter(module)
    arrays, arguments = [], []
    for type_ in kernel.types:
        size = int(type_.strip("uint_")) // 8
        data = rng.randbytes((count + 2 * kernel.reach) * size)
        arrays.append((interpreter.memory.allocate(len(data)), len(data)))
        interpreter.memory.write(arrays[-1][0], data)
        arguments.append(arrays[-1][0] + kernel.reach * size)
    result = interpreter.call(f"f{kernel.seed}", [*arguments, count, 61, 1.5])
    return result, [interpreter.memory.read(*each) for each in arrays]
