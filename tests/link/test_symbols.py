"""Aliases, weak symbols, interposition, thread-locals in libraries and canaries, judged by gcc."""

import signal
import sys

import pytest
from support import tools
from support.commands import Shell

import ophid


@pytest.fixture
def shell(tmp_path, capfd, monkeypatch):
    return Shell(tmp_path, capfd, monkeypatch)


SYMBOLS = """
#include <stdio.h>
#define ALIAS(name) __attribute__((alias(#name)))
#define WEAK __attribute__((weak))

static int table[3] = {1, 2, 3};  // Read directly, and written only by its other name.
extern int other_table[3] ALIAS(table);
int counter;
extern int weak_counter WEAK ALIAS(counter);
static int twice(int n) { return 2 * n; }
int doubled(int) ALIAS(twice);
int doubled_again(int) WEAK ALIAS(doubled);
_Thread_local int own = 5;
extern _Thread_local int also_own ALIAS(own);

extern int absent WEAK;
int missing(void) WEAK;
static int maybe(void) __attribute__((weakref("nowhere")));
WEAK int fallback(void) { return 1; }
WEAK const int weak_constant = 7;

static int picks;
static int thrice(int n) { return 3 * n; }
static int (*pick(void))(int) { picks = 1; return thrice; }
int chosen(int) __attribute__((ifunc("pick")));
int (*volatile chosen_pointer)(int) = chosen;

#define ENTRY(n) static const int entry##n __attribute__((used, section("entries"))) = n
ENTRY(10); ENTRY(20);
extern const int __start_entries[], __stop_entries[];
__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
__attribute__((destructor(101))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void late(void) { puts("late"); }

int main(void) {
    int before = table[1];
    other_table[1] = 20;
    counter = 1;
    weak_counter += 2;
    also_own++;
    printf("%d %d %d %d\\n", before, table[1], counter, own);
    printf("%d %d %d\\n", doubled(4), doubled_again(5), doubled == twice);
    printf("%d %d %d\\n", &absent ? absent : -1, missing ? missing() : -1, maybe ? maybe() : -1);
    printf("%d %d\\n", fallback(), weak_constant);
    printf("%d %d %d\\n", chosen(2), chosen_pointer(3), picks);
    printf("%d %d\\n", (int)(__stop_entries - __start_entries), __start_entries[0] + __start_entries[1]);
}
"""
PRINTED = "first\nsecond\n2 20 3 6\n8 10 1\n-1 -1 -1\n1 7\n6 9 1\n2 30\nlate\nlast\n"
OVERRIDES = (
    "int fallback(void) { return 2; } const int weak_constant = 8; int doubled_again(int n) { return n; }"
)


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_in_an_object(shell, cpu):
    shell.write("symbols.c", SYMBOLS)
    assert tools.link_and_run(cpu, [SYMBOLS], shell.folder).stdout == PRINTED
    overridden = tools.link_and_run(cpu, [SYMBOLS, OVERRIDES], shell.folder).stdout
    assert overridden != PRINTED
    for flags in ["-O0", "-O2", "-O2 -fPIC -ffunction-sections -fdata-sections"]:
        shell.succeeds(f"cc --target={cpu} {flags} -c symbols.c")
        code = shell.folder / "symbols.o"
        assert tools.link_and_run(cpu, [code], shell.folder, ["-Wl,--gc-sections"]).stdout == PRINTED
    assert tools.link_and_run(cpu, [code, OVERRIDES], shell.folder).stdout == overridden


@pytest.mark.parametrize("version", tools.CLANG_VERSIONS)
def test_in_memory_and_written_back(shell, version):
    shell.write("symbols.ll", tools.c_to_ir(SYMBOLS, version=version))
    shell.succeeds("opt symbols.ll -o again.ll")
    assert tools.ophid("run", "again.ll").stdout == PRINTED
    tools.run(tools.clang(), "again.ll")
    assert tools.run("./a.out").stdout == PRINTED


def test_an_alias_from_python():
    module = ophid.parse("""
        @pair = internal global [2 x i32] [i32 3, i32 4]
        @second = alias i32, getelementptr (i8, ptr @pair, i64 4)
        @get = alias i32 (), ptr @load
        define internal i32 @load() {
          %r = load i32, ptr @second
          ret i32 %r
        }""")
    assert ophid.compile(module).get() == ophid.compile(str(module)).get() == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "cycle of aliases"),
        ("@a = alias i8, ptr @a", "cycle of aliases"),
        ("@a = alias i8, ptr @b\n@b = external global i8", "must refer to a definition"),
        ("@a = alias i8, ptr null", "must refer to a definition"),
        ("@a = alias i8, getelementptr (i8, ptr @b, i64 9)\n@b = global i8 0", "lies outside @b"),
        ("@a = ifunc void (), ptr @b\n@b = global i8 0", "must be a function"),
        ("@a = alias i8, ptr @b\n@b = thread_local global i8 0", "thread-local"),
        ("@a = common alias i8, ptr @b\n@b = global i8 0", "cannot be common"),
    ],
)
def test_a_bad_alias(text, message):
    with pytest.raises(ophid.Error, match=f"<string>:1:.*{message}"):
        ophid.parse(text)


LIBRARY = """
int exported(void) { return 1; }
__attribute__((visibility("hidden"))) int hidden(void) { return 10; }
__attribute__((visibility("protected"))) int protected(void) { return 100; }
int variable = 1000;
int sum(void) { return exported() + hidden() + protected() + variable; }
"""
PROGRAM = """
#include <stdio.h>
int exported(void) { return 2; }
int hidden(void) { return 20; }
int protected(void) { return 200; }
int variable = 2000, sum(void);
int main(void) { printf("%d", sum()); }
"""


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_a_program_replaces_what_a_library_exports(shell, cpu):
    shell.write("library.c", LIBRARY)
    for flags, expected in [("", "2112"), ("-fno-semantic-interposition", "2111")]:
        shell.succeeds(f"cc --target={cpu} -O2 -shared -fPIC {flags} library.c -o library.so")
        assert (
            tools.link_and_run(cpu, [PROGRAM, shell.folder / "library.so"], shell.folder).stdout == expected
        )


# Far more than the dynamic linker keeps spare for libraries that want a fixed place.
PLUGIN = """
_Thread_local char room[1 << 20];
static _Thread_local long count = 40;
extern _Thread_local int of_program;
double step(double x, long n) { room[n] += 1; return x * (count += n) + room[n] + of_program; }
"""
HOST = """
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
_Thread_local int of_program = 1000;
static double (*step)(double, long);
static void *work(void *unused) { step(1, 2); printf("%g ", step(0.5, 2)); return 0; }
int main(void) {
    pthread_t thread;
    step = dlsym(dlopen("./plugin.so", RTLD_NOW), "step");
    work(0);
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    of_program = 0;
    work(0);
}
"""


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_thread_locals_of_a_library_that_is_loaded_late(shell, cpu):
    shell.write("plugin.c", PLUGIN)
    shell.succeeds(f"cc --target={cpu} -O2 -shared -fPIC plugin.c -o plugin.so")
    assert tools.link_and_run(cpu, [HOST], shell.folder, ["-rdynamic"]).stdout == "1024 1024 28 "


OVERFLOW = """
#include <stdlib.h>
#include <string.h>
__attribute__((noinline)) void fill(volatile char *bytes, int count) { while (count--) bytes[count] = 'x'; }
__attribute__((noinline)) int fixed(int count) { char bytes[24]; fill(bytes, count); return bytes[0]; }
__attribute__((noinline)) int sized(int size, int count) { char b[size]; fill(b, count); return b[0]; }
int main(int argc, char **argv) { return fixed(atoi(argv[1])) - sized(8 * argc, atoi(argv[2])); }
"""


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_the_stack_protector_stops_an_overflow(shell, cpu):
    shell.write("overflow.c", OVERFLOW)
    shell.succeeds(f"cc --target={cpu} -O2 -fstack-protector-strong overflow.c")
    programs = [[*tools.emulator(cpu), "./a.out"]]
    if cpu == tools.HOST:
        shell.write("overflow.ll", tools.c_to_ir(OVERFLOW, flags=["-fstack-protector-strong"]))
        programs.append([sys.executable, "-m", "ophid", "run", "overflow.ll"])
    for program in programs:
        tools.run(*program, 24, 24)
        for counts in [(25, 24), (24, 80)]:
            done = tools.run(*program, *counts, check=False)
            assert done.returncode == -signal.SIGABRT and "stack smashing detected" in done.stderr
