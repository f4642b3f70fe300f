"""Random C loops of the kinds that vectorise, judged by gcc.

Each runs for every trip count up to a few vector trips, on arrays that overlap at all small distances and
that touch unmapped pages, so that a lane too many shows.
"""

import random

from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target
from support import tools

INTEGERS = [f"{sign}int{bits}_t" for bits in (8, 16, 32, 64) for sign in ("", "u")]
FLOATS = ["float", "double"]
FLAGS = ["-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno", "-w"]
UNITS = {"sse2": ("x86_64", ""), "avx2": ("x86_64", "haswell"), "neon": ("aarch64", "")}
REACH = 2  # How far an index may be from the counter.
_HEADERS = [
    "for (int i = 0; i < n; i++)",
    "for (long i = 0; i < n; i++)",
    "for (unsigned i = 0; i < n; i++)",
    "for (unsigned long i = 0; i != n; i++)",
    "for (int i = 1; i <= n - 1; i++)",
    "for (long i = n - 1; i >= 0; i--)",
    "for (int i = n - 1; i > 0; i--)",
    "for (long i = n; i; i--, a++, b++, c++)",
    "for (long i = 0; i < n && i < (p & 63); i++)",
    "for (long i = 0; i < (n < 64 ? 0 : 64); i++)",
]


class Kernel:
    def __init__(self, seed):
        self.seed = seed
        self.rng = rng = random.Random(seed)
        usual = rng.choice(INTEGERS + FLOATS * 2)
        family = FLOATS if usual in FLOATS else INTEGERS
        self.types = [rng.choice([usual] * 6 + family[:2] + [rng.choice(INTEGERS + FLOATS)]) for _ in "abc"]
        self.locals = []
        self.reach = 0
        self.header = rng.choice(_HEADERS)
        before, body, results = [], [], ["0"]
        if rng.random() < 0.15:
            before.append(f"{self.types[1]} last = 1;")
            self.locals.append(("last", self.types[1]))
        for number in range(rng.choice([1, 1, 2, 3])):
            if usual in FLOATS and rng.random() < 0.15:
                term, name, order = self.value(usual, 1), f"s{number}", rng.choice(["<", ">", "<=", ">="])
                before.append(f"{usual} {name} = -x;")
                choice = rng.choice([f"t {order} {name} ? t : {name}", f"{name} {order} t ? {name} : t"])
                body.append(f"{{ {usual} t = {term}; {name} = {choice}; }}")
                results.append(f"({name} == {name} ? ((union {{ double d; long l; }}){{{name}}}).l : 1)")
            elif rng.random() < 0.3:
                type_ = rng.choice(INTEGERS[4:] + [each for each in self.types if each in INTEGERS])
                before.append(f"{type_} s{number} = p;")
                body.append(self.reduction(f"s{number}", type_))
                results.append(f"(uint64_t)s{number} * {2 * number + 1}")
            else:
                body.append(self.store(number))
        if self.locals:
            body.append(f"last = {self.element(1)};")
            results.append("(last > 3)")
        restrict = "restrict" if rng.random() < 0.2 else ""
        self.may_overlap = not restrict and (set(self.types) <= set(INTEGERS) or len(set(self.types)) == 1)
        arrays = "".join(
            f"{type_} *{restrict} {name}, " for type_, name in zip(self.types, "abc", strict=True)
        )
        lines = [
            *before,
            self.header + " {",
            *[f"    {line}" for line in body],
            "}",
            f"return {' + '.join(results)};",
        ]
        self.text = f"uint64_t NAME({seed})({arrays}long n, long p, double x) {{\n"
        self.text += "".join(f"    {line}\n" for line in lines) + "}\n"

    def element(self, array, reaches=True):
        offset = self.rng.choice([0] * 6 + list(range(-REACH, REACH + 1))) if reaches else 0
        self.reach = max(self.reach, abs(offset))
        counter = "0" if "a++" in self.header else "(long)i" if "unsigned" in self.header else "i"
        return f"{'abc'[array]}[{counter} + {offset}]"

    def store(self, number):
        rng, array = self.rng, (2, 0, 2)[number]
        place, type_ = self.element(array, rng.random() < 0.3), self.types[array]
        plain = f"{place} = {self.value(type_, 3)};"
        form = rng.random()
        if form > 0.25:
            return plain
        otherwise = f" else {place} = {self.value(type_, 1)};" if form > 0.1 else ""
        return f"if ({self.condition(1)}) {plain}{otherwise}"

    def reduction(self, name, type_):
        rng = self.rng
        term = self.value(rng.choice([type_, self.some_type(INTEGERS)]), 2)
        op = rng.choice("+++-&|^<>")
        if op in "<>":
            return f"{{ {type_} t = {term}; if (t {op} {name}) {name} = t; }}"
        update = f"{name} = ({_unsigned(type_)}){name} {op} ({type_}){term};"
        return f"if ({self.condition(1)}) {update}" if rng.random() < 0.3 else update

    def some_type(self, family):
        return self.rng.choice([each for each in self.types if each in family] * 8 + family)

    def condition(self, depth):
        rng, type_ = self.rng, self.rng.choice(self.types)
        test = f"{self.element(self.types.index(type_))} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} "
        test += self.value(type_, depth - 1)
        return f"({test}) {rng.choice('&|')} !({self.condition(0)})" if depth and rng.random() < 0.2 else test

    def value(self, type_, depth):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.15:
            return self.leaf(type_)
        left, right = self.value(type_, depth - 1), self.value(type_, depth - 2)
        if rng.random() < 0.2:
            order = f"({left} {rng.choice('<>')} {right} ? {left} : {right})"
            return f"({type_})" + rng.choice([order, f"({self.condition(depth - 1)} ? {left} : {right})"])
        if type_ in FLOATS:
            suffix = "f" * (type_ == "float")
            forms = [f"({left} {op} {right})" for op in "+-**/"]
            forms += [f"(-{left})", f"__builtin_fabs{suffix}({left})", f"__builtin_sqrt{suffix}({left})"]
            return rng.choice(forms)
        wide, bits = _unsigned(type_), _bits(type_)
        count, divisor = rng.randrange(1, bits), rng.choice([2, 3, 5, 7, 8, 10, 100, 255])
        forms = [f"({wide}){left} {op} {right}" for op in "++--**&|^"]
        forms += [f"({wide}){left} << {count}", f"{left} >> {count}", f"{left} >> (p & 7)"]
        forms += [f"{left} {rng.choice('/%')} {divisor}", f"{left} >> ({right} & 7)", f"{left} < {right}"]
        forms += [f"({wide}){left} << {count} | (uint{bits}_t){left} >> {bits - count}"]
        forms += [f"({wide}){left} * {right} >> {count}", f"(({wide}){left} + {right} + 1) / 2"]
        forms += [f"{left} < 0 ? -({wide}){left} : {left}"]
        return f"({type_})({rng.choice(forms)})"

    def leaf(self, type_):
        rng, form = self.rng, self.rng.random()
        if form < 0.25:
            number = rng.choice(
                [0, 1, 2, 3, 5, 100, 127, 128, 255, 256, -1, -7, 65535, 1 << 31, 0x9E3779B97F4A7C1]
            )
            return f"({type_})({rng.choice([number, number, 'x' if type_ in FLOATS else 'p', 'i'])})"
        choices = [(self.element(array), self.types[array]) for array in (0, 0, 1, 1, 2)] + self.locals * 2
        text, source = rng.choice(choices)
        if source in FLOATS and type_ in INTEGERS:
            return f"({type_})(int)((__builtin_fabs({text}) < 1e6) ? {text} : 0)"
        return f"({type_}){text}"


def _bits(type_):
    return {"float": 32, "double": 64}.get(type_) or int(type_.strip("uint_"))


def _unsigned(type_):
    return "uint64_t" if _bits(type_) == 64 else "uint32_t"


_DRIVER = r"""
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 65536, ROOM = 1536, MOST = 100 };
typedef uint64_t kernel(void *, void *, void *, long, long, double);
static char *pages[2][3];
static uint64_t state = 1;
static int current;

static uint64_t next(void) { state = state * 6364136223846793005u + 1; return state ^ state >> 29; }
static void crashed(int signal) { printf("%d signal %d\n", current, signal); fflush(stdout); _exit(0); }

/* A negative size is that of a float. */
static void fill(char *bytes, int size, int is_small) {
    static const double odd[] = {0.0, -0.0, 1.0 / 0.0, 0.0 / 0.0, 1e30, -1e-30, 1.0, 3.0};
    for (int at = 0; at < ROOM; at += size < 0 ? -size : size) {
        uint64_t bits = next();
        double number = bits % 8 ? (int)(bits >> 40 & 4095) / 16.0 - 100 : odd[bits >> 61];
        if (size == -4) *(float *)(bytes + at) = number;
        else if (size == -8) *(double *)(bytes + at) = number;
        else { bits = is_small ? (int)(bits >> 60) - 4 : bits; memcpy(bytes + at, &bits, size); }
    }
}

static int differ(char *one, char *other, int size) {
    if (!memcmp(one, other, ROOM)) return 0;
    for (int at = 0; size < 0 && at < ROOM; at -= size) {
        double x = size == -4 ? *(float *)(one + at) : *(double *)(one + at);
        double y = size == -4 ? *(float *)(other + at) : *(double *)(other + at);
        if (memcmp(one + at, other + at, -size) && (x == x || y == y)) return 1;
    }
    return size > 0;
}

static void check(int seed, kernel *theirs, kernel *ours, int may_overlap, int reach, int *sizes) {
    current = seed;
    for (int round = 0; round < 160; round++) {
        long n = round < MOST ? round : 32 + next() % (MOST - 32);
        long p = next() % 3 ? next() % 300 - 20 : next();
        int window = round & 1 ? PAGE - ROOM : 0, is_shared = may_overlap && next() % 2, home[3], offset[3];
        for (int array = 0; array < 3; array++) {
            int size = sizes[array] < 0 ? -sizes[array] : sizes[array];
            home[array] = is_shared && next() % 4 ? 0 : array;
            int gap = (is_shared ? next() % (next() % 2 ? 4 : 40) : 0) + reach;
            offset[array] = round & 1 ? PAGE - (n + gap) * size : gap * size;
            fill(pages[0][array] + window, sizes[array], next() % 3 == 0);
            memcpy(pages[1][array] + window, pages[0][array] + window, ROOM);
        }
        uint64_t results[2];
        for (int side = 0; side < 2; side++) {
            char **at = pages[side];
            results[side] = (side ? ours : theirs)(
                at[home[0]] + offset[0], at[home[1]] + offset[1], at[home[2]] + offset[2], n, p, p % 9 / 4.0);
        }
        int is_wrong = results[0] != results[1];
        for (int array = 0; array < 3; array++)
            is_wrong |= differ(pages[0][array] + window, pages[1][array] + window, sizes[array]);
        if (is_wrong) {
            printf("%d n=%ld p=%ld at %d%+d %d%+d %d%+d\n", seed, n, p, home[0], offset[0],
                   home[1], offset[1], home[2], offset[2]);
            return;
        }
    }
    printf("%d ok\n", seed);
}

int main(void) {
    signal(SIGSEGV, crashed);
    signal(SIGILL, crashed);
    for (int each = 0; each < 6; each++) {
        char *fence = mmap(0, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages[each / 3][each % 3] = fence + PAGE, PAGE, PROT_READ | PROT_WRITE);
    }
"""


def run(kernels, unit, directory, options=None):
    """Returns what went wrong, by seed, and how many loops were vectorised."""
    cpu, march = UNITS[unit]
    source = "#include <stdint.h>\n" + "".join(kernel.text for kernel in kernels)
    module = read_module(tools.c_to_ir("#define NAME(n) ours##n\n" + source, cpu, flags=FLAGS))
    options = options or Options(stats=True, verify=True)
    code = compile_object(module, find_target(cpu).tuned(march), options)
    driver = "#define NAME(n) theirs##n\n" + source + _DRIVER
    for kernel in kernels:
        sizes = ", ".join(str(_bits(each) // (-8 if each in FLOATS else 8)) for each in kernel.types)
        seed = kernel.seed
        driver += f"    kernel ours{seed};\n    check({seed}, (kernel *)theirs{seed}, ours{seed}, "
        driver += f"{int(kernel.may_overlap)}, {kernel.reach}, (int[]){{{sizes}}});\n"
    program = tools.link(cpu, [driver + "}\n", code], directory, FLAGS)
    outcomes = dict(line.split(" ", 1) for line in execute(unit, program).stdout.splitlines())
    found = {kernel.seed: outcomes.get(str(kernel.seed), "not reached") for kernel in kernels}
    wrong = {seed: outcome for seed, outcome in found.items() if outcome != "ok"}
    return wrong, options.tally.counts.get("vectorize", 0)


def execute(unit, program):
    """Under qemu if this CPU lacks the unit."""
    cpu, march = UNITS[unit]
    target = find_target(cpu)
    if cpu == tools.HOST and target.tuned(march).features & ~target.tuned("native").features == 0:
        return tools.run(program)
    root = [] if cpu == tools.HOST else ["-L", f"/usr/{tools.triple(cpu)}"]
    return tools.run(tools.find(f"qemu-{cpu}"), "-cpu", "max", *root, program)
