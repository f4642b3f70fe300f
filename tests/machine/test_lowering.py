"""Division by constants, switches and checked arithmetic, on both CPUs against Python's integers."""

import random

import pytest
from support import tools
from support.execution import Job, run_as_objects

WIDTHS = (8, 16, 32, 64)


def signed(number, bits):
    return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def edge_values(bits):
    top = 1 << bits - 1
    return [0, 1, -1, 2, top - 1, -top, 1 - top, 1 << bits // 2, -(1 << bits // 2), top // 3]


def check(cpu, tmp_path, functions, cases):
    """Each case is a function's name, its arguments and its result. -O0 leaves the work to the back end."""
    job = Job("\n".join(functions), [(name, args) for name, args, _ in cases], 0)
    (results,) = run_as_objects(cpu, [job], tmp_path)
    assert [(*case[:2], result) for case, result in zip(cases, results, strict=False)] == cases


def divide(op, a, b, bits):
    if op[0] == "u":
        a, b = a % 2**bits, b % 2**bits
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return signed(quotient if op.endswith("div") else a - b * quotient, bits)


@pytest.mark.parametrize("cpu", tools.CPUS)
@pytest.mark.parametrize("bits", [8, 32, 64])
def test_division_by_constants(cpu, bits, tmp_path):
    rng = random.Random(bits)
    divisors = [3, 7, -7, 10, 14, 15, 16, -16, 25, 641, 1000000007, *edge_values(bits)[1:]]
    divisors = {signed(each, bits) for each in divisors + [rng.getrandbits(bits) | 1 for _ in range(3)]}
    functions, cases = [], []
    for op in ("sdiv", "udiv", "srem", "urem"):
        for b in sorted(divisors - {0}):
            name = f"f{len(functions)}"
            functions.append(
                f"define i{bits} @{name}(i{bits} %a) {{\n%r = {op} i{bits} %a, {b}\nret i{bits} %r\n}}"
            )
            # A multiplier that is too coarse fails first just below the largest multiple.
            limits = [(1 << width) // abs(b) * abs(b) - step for width in (bits, bits - 1) for step in (0, 1)]
            for a in [*edge_values(bits)[2:6], *limits, -limits[2], -limits[3]]:
                a = signed(a, bits)
                if (a, b) != (-(1 << bits - 1), -1):
                    cases.append((name, [a], divide(op, a, b, bits)))
    check(cpu, tmp_path, functions, cases)


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_switches(cpu, tmp_path):
    rng = random.Random(3)
    functions, cases = [], []
    for number in range(24):
        bits = WIDTHS[number % 4]
        table = {}
        for start in rng.sample(edge_values(bits), rng.randint(1, 5)):
            stride = rng.choice([1, 1, 3, 50])
            table |= {
                signed(start + stride * step, bits): rng.randint(1, 5) for step in range(rng.randint(1, 9))
            }
        arms = " ".join(f"i{bits} {case}, label %arm{arm}" for case, arm in table.items())
        blocks = "".join(f"arm{arm}:\nret i32 {arm}\n" for arm in range(6))
        functions.append(
            f"define i32 @f{number}(i{bits} %x) {{\nswitch i{bits} %x, label %arm0 [{arms}]\n{blocks}}}"
        )
        near = sorted({signed(case + step, bits) for case in table for step in (-1, 0, 1)})
        cases += [(f"f{number}", [x], table.get(x, 0)) for x in near]
    check(cpu, tmp_path, functions, cases)


CHECKED = """
declare {{i{bits}, i1}} @llvm.{op}.with.overflow.i{bits}(i{bits}, i{bits})
define i{bits} @{op}{bits}(i{bits} %a, i{bits} %b) {{
  %both = call {{i{bits}, i1}} @llvm.{op}.with.overflow.i{bits}(i{bits} %a, i{bits} %b)
  %result = extractvalue {{i{bits}, i1}} %both, 0
  %overflow = extractvalue {{i{bits}, i1}} %both, 1
  %fine = xor i1 %overflow, true
  br i1 %fine, label %exact, label %wrapped
exact:
  ret i{bits} %result
wrapped:
  %one = zext i1 %overflow to i{bits}
  %marked = xor i{bits} %result, %one
  ret i{bits} %marked
}}"""


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_checked_arithmetic(cpu, tmp_path):
    functions, cases = [], []
    for bits in WIDTHS:
        for op in ("sadd", "ssub", "smul", "uadd", "usub", "umul"):
            functions.append(CHECKED.format(op=op, bits=bits))
            for a in edge_values(bits)[:8]:
                for b in edge_values(bits)[1:8:2]:
                    x, y = (a, b) if op[0] == "s" else (a % 2**bits, b % 2**bits)
                    exact = {"add": x + y, "sub": x - y, "mul": x * y}[op[1:]]
                    fits = exact == (signed(exact, bits) if op[0] == "s" else exact % 2**bits)
                    cases.append((f"{op}{bits}", [a, b], signed(exact, bits) ^ (not fits)))
    check(cpu, tmp_path, functions, cases)
