"""`ophid run` leaves a program the process that it would have had as an executable built by gcc."""

import os
import signal
import subprocess
import sys

import pytest
from support.tools import HOST, c_to_ir, link, ophid, run

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in "assert errno locale pthread signal stdio stdlib string unistd".split()
)

PROGRAMS = {
    "arguments": """int main(int argc, char **argv, char **envp) {
        for (int i = 1; i < argc; i++) printf("[%s]", argv[i]);
        for (; *envp; envp++) if (!strncmp(*envp, "WORD=", 5)) puts(*envp);
        return argv[argc] ? 1 : 300;
    }""",
    "input": "int main(void) { for (int c; (c = getchar()) != EOF;) putchar(c + 1); }",
    "order of streams": 'int main(void) { puts("buffered"); return write(1, "direct\\n", 7); }',
    "handlers": """
        static void first(void) { printf("first "); }
        static void second(int status, void *word) { printf("%s %d ", (char *)word, status); }
        __attribute__((constructor)) static void start(int argc) { printf("start %d ", argc); }
        __attribute__((destructor)) static void end(void) { printf("end"); }
        int main(void) { atexit(first); on_exit(second, "second"); return 3; }""",
    "exit": """
        static void handler(void) { printf("handler "); }
        __attribute__((destructor)) static void end(void) { printf("end"); }
        int main(void) { atexit(handler); exit(4); }""",
    "quick exit": """
        static void handler(void) { fputs("quick", stderr); }
        int main(void) { printf("lost"); at_quick_exit(handler); quick_exit(5); }""",
    "abort": 'int main(void) { printf("lost"); abort(); }',
    "fault": "int main(void) { return *(volatile int *)8; }",
    "interrupt": "int main(void) { raise(SIGINT); }",
    "file size signal": "int main(void) { raise(SIGXFSZ); }",
    "broken pipe": 'int main(void) { int p[2]; pipe(p); close(p[0]); return write(p[1], "x", 1); }',
    "clean state": 'int main(void) { int e = errno; printf("%d %s", e, setlocale(LC_ALL, 0)); }',
    "deep stack": """
        static int down(int n) { volatile char a[1000]; a[0] = 1; return n ? down(n - 1) + a[0] : 0; }
        int main(void) { printf("%d", down(7000)); }""",
    "running thread": """
        static void *spin(void *p) { for (;;) ++*(volatile long *)p; }
        int main(void) { static long n; pthread_t t; pthread_create(&t, 0, spin, &n); return 6; }""",
    "main thread leaves": """
        static void *late(void *main) { pthread_join((pthread_t)main, 0); puts("late"); return 0; }
        int main(void) {
            pthread_t t;
            pthread_create(&t, 0, late, (void *)pthread_self());
            pthread_exit(0);
        }""",
}


def ir_file(directory, source):
    path = directory / "program.ll"
    path.write_text(c_to_ir(HEADERS + source))
    return path


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_behaves_as_a_native_program(name, tmp_path):
    arguments = ["-O0", "two words", "", "café", os.fsdecode(b"\xff")]
    environment = os.environ | {"WORD": "here", "PYTHONUNBUFFERED": "1", "LC_ALL": "C.UTF-8"}
    options = {"input": "HAL", "check": False, "env": environment, "cwd": tmp_path}
    native = run(link(HOST, [HEADERS + PROGRAMS[name]], tmp_path, ["-pthread"]), *arguments, **options)
    ours = ophid("run", ir_file(tmp_path, PROGRAMS[name]), *arguments, **options)
    assert (ours.returncode, ours.stdout, ours.stderr) == (native.returncode, native.stdout, native.stderr)


@pytest.mark.parametrize("environment", [{"A": "1"}, {"A": "1", "LC_CTYPE": "C"}])
def test_the_environment_is_the_one_given(environment, tmp_path):
    path = ir_file(tmp_path, "int main(int argc, char **argv, char **envp) { while (*envp) puts(*envp++); }")
    seen = ophid("run", path, env=environment).stdout.split()
    assert seen == [f"{name}={value}" for name, value in environment.items()]


def test_an_interrupt_stops_a_busy_program(tmp_path):
    path = ir_file(tmp_path, 'int main(void) { write(1, "!", 1); for (volatile int i;;) i = 0; }')

    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell has background jobs ignore it.

    command = [sys.executable, "-m", "ophid", "run", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=listen) as process:
        try:
            assert process.stdout.read(1) == b"!"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


def test_a_failed_assertion_names_the_program(tmp_path):
    done = ophid(
        "run", ir_file(tmp_path, "int main(int argc) { assert(argc == 9); }"), check=False, cwd=tmp_path
    )
    assert done.stderr.startswith("program.ll: ") and done.returncode == -signal.SIGABRT


def test_libraries(tmp_path):
    (tmp_path / "extra.c").write_text("int extra(void) { return 42; }")
    run("gcc", "-shared", "-fPIC", tmp_path / "extra.c", "-o", tmp_path / "libextra.so")
    path = ir_file(tmp_path, "int extra(void); int main(void) { return extra(); }")
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    assert ophid("run", "-lm", "-lextra", path, check=False, env=environment).returncode == 42
    assert ophid("run", "-lextra", path, check=False).stderr.startswith("ophid: error: cannot load -lextra")
    assert ophid("run", path, check=False).stderr == f"{path}: error: undefined symbol 'extra'\n"


@pytest.mark.parametrize("text", ["", "declare i32 @main()", "@main = global i32 0"])
def test_no_main(text, tmp_path):
    path = tmp_path / "none.ll"
    path.write_text(text)
    done = ophid("run", path, check=False)
    assert (done.returncode, done.stderr) == (1, f"{path}: error: the program defines no 'main' function\n")
