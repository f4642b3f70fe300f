"""`ophid cc` does with a command line what gcc does."""

import ctypes
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import tools
from support.commands import Shell

MAIN = '#include <stdio.h>\n#include "twice.h"\nint main(void) { printf("%d\\n", twice(21)); }\n'
TWICE_IR = "define i32 @twice(i32 %n) {\n  %r = add i32 %n, %n\n  ret i32 %r\n}\n"


@pytest.fixture
def shell(tmp_path, capfd, monkeypatch):
    shell = Shell(tmp_path, capfd, monkeypatch)
    shell.write("src/main.c", MAIN)
    shell.write("src/twice.h", "int twice(int);\n")
    shell.write("src/twice.c", "int twice(int n) { return 2 * n; }\n")
    shell.write("twice.ll", TWICE_IR)
    return shell


def printed(program="./a.out", cpu=tools.HOST):
    return tools.execute(cpu, program).stdout


def test_default_names(shell):
    shell.succeeds("cc -c src/main.c twice.ll")
    shell.succeeds("cc main.o twice.o")
    assert printed() == "42\n"
    assert sorted(os.listdir()) == ["a.out", "main.o", "src", "twice.ll", "twice.o"]


def test_every_kind_of_input(shell):
    shell.succeeds("cc -E src/twice.c -o twice.i")
    shell.succeeds("cc -c twice.ll")
    shell.succeeds("cc --shared -fPIC src/twice.c -o libshared.so")
    shell.write("twice.txt", TWICE_IR)
    tools.run(tools.find("ar"), "rc", "libstatic.a", "twice.o")
    tools.run(tools.gcc(), "-S", "src/twice.c")
    shell.write("macros.S", "#if WANTED\n" + Path("twice.s").read_text() + "#endif\n")
    for rest in [
        "twice.i",
        "twice.s",
        "-DWANTED macros.S",
        "libstatic.a",
        "-L . -l static",
        "./libshared.so",
        "-L. -lshared -Wl,-rpath,$ORIGIN",
        "-x ir twice.txt -x none -lm",
    ]:
        shell.succeeds(f"cc src/main.c {rest}")
        assert printed() == "42\n", rest


def test_sources_with_one_name_do_not_collide(shell):
    shell.write("other/main.c", Path("src/twice.c").read_text())
    shell.succeeds("cc src/main.c other/main.c")
    assert printed() == "42\n"


def test_standard_streams(shell):
    tools.ophid("cc", "-x", "c", "-", "-Isrc", "src/twice.c", input=MAIN)
    assert printed() == "42\n"
    assert tools.ophid("cc", "-c", "twice.ll", "-o", "-").stdout.startswith("\x7fELF")
    shell.succeeds("cc src/main.c twice.ll -o /dev/null")


def test_the_flags_of_a_python_extension(shell):
    shell.write("counter.c", "int count; int next(void) { return ++count; }")
    shell.succeeds(
        "cc -pthread -B . -Wsign-compare -DNDEBUG -g -fwrapv -O3 -Wall -fstack-protector-strong -Wformat"
        " -Werror=format-security -fno-strict-overflow -fno-merge-constants -isystem src -march=native -flto"
        " -fdebug-prefix-map=a=b -Wno-maybe-uninitialized --param ssp-buffer-size=4 -std=c11 -pipe -fPIC"
        " -Werror -c counter.c -o counter.o"
    )
    shell.succeeds("cc -pthread -shared -Wl,-O1 -Wl,-Bsymbolic-functions -z now -g -Wall counter.o -o c.so")
    library = ctypes.CDLL(os.path.abspath("c.so"))
    assert [library.next(), library.next()] == [1, 2]


@pytest.mark.parametrize("flags", ["", "-O0", "-O", "-O2", "-Os", "-O3 -O0", "-O0 -O3"])
def test_optimisation_macros_are_those_of_gcc(shell, flags):
    shell.write("macros.c", "__OPTIMIZE__ __OPTIMIZE_SIZE__ __NO_INLINE__\n")
    theirs = tools.run(tools.gcc(), "-E", "-P", *flags.split(), "macros.c").stdout
    assert shell.succeeds(f"cc -E -P {flags} macros.c").split() == theirs.split()


def test_the_default_is_no_optimiser(shell):
    def code(flags):
        return shell.succeeds(f"cc -S -o - src/twice.c {flags}")

    assert code("") == code("-O2 -O0") != code("-O2") == code("-O0 -O1")


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_headers_are_the_targets_and_see_no_vectors(shell, cpu):
    shell.write("headers.c", "#include <stdio.h>\n#include <stb/stb_image.h>\n")
    macros = shell.succeeds(f"cc --target={tools.triple(cpu)} -E -dM headers.c")
    assert f"#define __{cpu}__ " in macros
    assert "#define STBI_VERSION " in macros
    assert not re.search(r"#define (__SSE2?__|__ARM_NEON(__)?) ", macros)


@pytest.mark.parametrize(
    "flags",
    [
        "-MMD -c",
        "-MMD -c -o src/out.o",
        "-MMD -MP -MF rules.d -MT all -c -o out.o",
        "-Wp,-MMD,rules.d -c",
        "-MM -MF rules.d",
        "-MM -o rules.d",
    ],
)
def test_dependency_files_are_those_of_gcc(shell, flags):
    def take_rules():
        paths = list(Path().glob("**/*.d"))
        rules = {path: path.read_text().split() for path in paths}
        for path in paths:
            path.unlink()
        return rules

    tools.run(tools.gcc(), *flags.split(), "src/main.c")
    theirs = take_rules()
    shell.succeeds(f"cc {flags} src/main.c")
    assert take_rules() == theirs != {}


def test_response_files(shell):
    shell.write("outer", "\ufeffsrc/main.c\r\n@inner\r\n")
    shell.write("inner", "twice.ll -o 'my program'")
    shell.succeeds("cc @outer")
    assert printed("./my program") == "42\n"
    shell.write("loop", "@loop")
    shell.write("quote", "'open")
    assert "name itself" in shell.fails("cc @loop")
    assert "closing quotation" in shell.fails("cc @quote")


def test_questions_that_builds_ask(shell):
    assert shell.succeeds("cc -dumpmachine") == tools.triple(tools.HOST) + "\n"
    assert shell.succeeds(f"cc -target {tools.OTHER} -dumpmachine") == tools.triple(tools.OTHER) + "\n"
    assert shell.succeeds("cc -v").startswith("ophid ")
    assert os.path.exists(shell.succeeds("cc -print-file-name=libgcc.a").strip())
    assert "GNU" in shell.attempt("cc -Wl,--version").out
    assert sorted(os.listdir()) == ["src", "twice.ll"]


def test_the_other_cpu(shell):
    target = f"--target={tools.triple(tools.OTHER)}"
    shell.succeeds(f"cc {target} src/main.c twice.ll")
    assert printed(cpu=tools.OTHER) == "42\n"
    shell.write("other.ll", tools.c_to_ir(Path("src/twice.c"), tools.OTHER))
    shell.succeeds("cc -c other.ll")
    shell.succeeds(f"cc {target} src/main.c other.o")
    assert "cannot be compiled for" in shell.fails("cc src/main.c other.ll")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no input files"),
        ("-c", "no input files"),
        ("-c twice.ll bad.c", "bad.c:1:9: error:"),
        ("-MD -c src/main.c bad.ll", "bad.ll:1:1: error:"),
        ("-MD -c bad.c -o a.out", "bad.c:1:9: error:"),
        ("-E bad_include.c -o a.out", "absent.h"),
        ("-fsyntax-only bad.c", "bad.c:1:9: error:"),
        ("src/main.c", "undefined reference to `twice'"),
        ("src/main.c twice.ll -labsent", "absent"),
        ("src/main.c absent.o", "cannot read 'absent.o'"),
        ("-c src/main.c twice.ll -o a.out", "-o names one file"),
        ("-c twice.ll -o ./twice.ll", "would overwrite the input"),
        ("-c twice.ll --nonsense", "--nonsense"),
        ("-c src/main.c --nonsense", "--nonsense"),
        ("twice.ll --nonsense", "--nonsense"),
        ("-c twice.ll --target=riscv64-linux-gnu", "unsupported target"),
        ("-c twice.ll --target=aarch64-apple-darwin", "unsupported target"),
        ("-c src/main.c -fsanitize=address", "not supported"),
        ("main.cpp", "not .cpp files"),
        ("-x c++ src/main.c", "not 'c++'"),
        ("src/main.c --disabel=inline", "the nearest is '--disable'"),
        ("twice.ll -I", "-I needs a value"),
    ],
)
def test_a_failure_changes_no_file(shell, line, message):
    shell.write("bad.c", "int x = ;\n")
    shell.write("bad_include.c", '#include "absent.h"\n')
    shell.write("bad.ll", "nonsense\n")
    for name in ("a.out", "twice.o", "main.d"):
        shell.write(name, "precious")
    assert message in shell.fails(f"cc {line}")


def test_one_unwritable_output_stops_the_others(shell):
    os.mkdir("twice.o")
    assert "cannot write 'twice.o'" in shell.fails("cc -c src/main.c twice.ll")


def test_unsupported_c_is_located_in_the_c(shell):
    shell.write("asm.c", 'int f(int n) {\n    n++;\n    __asm__ volatile("wbinvd");\n    return n;\n}\n')
    first, line, caret = shell.fails("cc -c asm.c").splitlines()
    assert first.startswith("asm.c:3:5: error: ")
    assert (line, caret) == ('    __asm__ volatile("wbinvd");', "    ^")


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_listing(shell, cpu):
    shell.write(
        "loop.c",
        """int puts(const char *);
        char huge[1L << 32];
        int (*table[])(const char *) = {puts};
        void greet(int n) { while (n--) puts("hello\\n"); }""",
    )
    shell.succeeds(f"cc -O2 -S --target={cpu} loop.c")
    text = Path("loop.s").read_text()
    assert {"greet:", "table:", "huge:"} <= set(text.splitlines())
    assert re.search(r"(call|bl) +puts +; R_\w+_(PLT32|CALL26) puts", text)
    assert re.search(r"; R_(X86_64_64|AARCH64_ABS64) puts", text)
    assert '.asciz  "hello\\n"' in text
    assert f".zero   {1 << 32}" in text
    used, defined = (set(re.findall(pattern, text, re.M)) for pattern in (r" (\.L\d+)$", r"^(\.L\d+):"))
    assert used
    assert used <= defined


def test_listing_without_capstone(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "capstone", None)
    assert "pip install capstone" in shell.fails("cc -S twice.ll")


@pytest.mark.parametrize(
    "flag",
    ["-frounding-math", "-fopenmp", "-m32", "-mno-red-zone", "-mcmodel=large", "-finstrument-functions"],
)
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(shell, flag):
    assert f"{flag} is not supported: ophid" in shell.fails(f"cc {flag} -c twice.ll")


MEANINGS = """
#include <stdio.h>
#include <stdlib.h>
#define KEPT __attribute__((noinline))
KEPT int grows(int n) { return n + 1 > n; }
KEPT int punned(int *i, float *f) { *i = 1; *f = 0; return *i; }
KEPT double product_plus(double a, double b, double c) { return a * b + c; }
int abs(int n) { return 9; }
int main(void) {
    int cell;
    printf("%d %d ", grows(2147483647), punned(&cell, (float *)&cell));
    printf("%g %d", product_plus(0.1, 10, -1), abs(-1));
}
"""


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_flags_that_change_the_meaning_of_c(shell, cpu):
    shell.write("meanings.c", MEANINGS)
    flags = "-fwrapv -fno-strict-aliasing -ffp-contract=off -fno-builtin -fno-delete-null-pointer-checks"
    shell.succeeds(f"cc --target={cpu} -O2 {flags} -fno-tree-pre -fipa-pta -flto=auto meanings.c")
    assert printed(cpu=cpu) == "0 0 0 9"


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_frame_pointers_form_a_chain(shell, cpu):
    shell.write(
        "outer.c", "int depth(void); int outer(int n) { return n ? outer(n - 1) / 1000 + depth() : 0; }"
    )
    shell.succeeds(f"cc --target={cpu} -O2 -fno-omit-frame-pointer -c outer.c")
    walker = """
        void *top;
        int outer(int);
        int depth(void) {
            int count = 0;
            for (void **frame = __builtin_frame_address(0); frame != top; frame = *frame) count++;
            return count;
        }
        int main(void) { top = __builtin_frame_address(0); return outer(3); }"""
    assert tools.link_and_run(cpu, [walker, Path("outer.o")], shell.folder, check=False).returncode == 2


def test_the_linker_can_drop_what_has_a_section_of_its_own(shell):
    shell.write(
        "dead.c",
        "int absent(void), (*pointer)(void) = absent, two = 2;"
        "int dead(void) { return absent(); } int twice(int n) { return two * n; }",
    )
    line = "cc src/main.c dead.c -Wl,--gc-sections"
    assert "absent" in shell.fails(line)
    shell.succeeds(f"{line} -ffunction-sections -fdata-sections")
    assert printed() == "42\n"


def test_a_link_too_long_for_a_command_line(shell):
    shell.succeeds("cc -c twice.ll -o", "it's \\ odd.o")
    shell.write("long.rsp", f"-Wl,-L{'x' * 200} \n" * 600)
    shell.succeeds("cc src/main.c @long.rsp", "it's \\ odd.o")
    assert printed() == "42\n"


@pytest.mark.parametrize("install", [os.symlink, shutil.copy])
def test_it_may_be_installed_as_cc(shell, install):
    program = shell.write("bin/ophid", f'#!/bin/sh\nexec "{sys.executable}" -m ophid "$@"\n')
    program.chmod(0o755)
    install(shutil.copy(tools.ROOT / "tools/ophid-cc", program.parent), program.with_name("cc"))
    path = f"{program.parent}:{os.environ['PATH']}"
    tools.run("cc", "twice.ll", "src/main.c", env=os.environ | {"PATH": path})
    assert printed() == "42\n"


def test_wide_atomics_bring_their_library(shell):
    shell.write("wide.c", "__int128 n = 5; int main(void) { return __sync_fetch_and_add(&n, 1) + n - 11; }")
    shell.succeeds("cc -c -w wide.c")
    shell.succeeds("cc wide.o")
    assert printed() == ""


def test_what_old_gcc_only_warns_of(shell):
    shell.write("old.c", "long *p; int *f(void) { return p; } void *g(int n) { return n; }")
    assert shell.attempt("cc -c old.c").status == 0
    assert "incompatible" in shell.fails("cc -Werror -c old.c")


def test_a_flag_for_an_extension_does_not_advertise_it(shell):
    macros = shell.succeeds("cc --target=x86_64 -mavx2 -maes -dM -E src/twice.c")
    assert "__x86_64__" in macros and not re.search(r"__(S?SSE\d?|SSE4_\d|AVX2?|AES)__", macros)
    assert "__SSE2__" in shell.succeeds("cc --target=x86_64 -msse2 -dM -E src/twice.c")
