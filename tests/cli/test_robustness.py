"""The same bytes every time, and a clean end when the disk, the memory or the user's patience runs out."""

import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import tools

import ophid
from ophid.driver.collector import PausedCollector, breathe

COMMAND = [sys.executable, "-m", "ophid"]
SMALL = "define i32 @main() {\n  ret i32 7\n}\n"


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def assert_refused(done, message):
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr, done.stderr


@pytest.mark.parametrize("cpu", tools.CPUS)
def test_neither_the_hash_seed_nor_the_build_changes_a_byte(cpu, tmp_path):
    """`make test` installs the compiled build, and the checkout is always plain Python."""
    source = tmp_path / "json.ll"
    source.write_text(tools.c_to_ir(tools.ROOT / "workloads/c/json.c", cpu))
    outputs = set()
    for seed, extra in [("0", {}), ("1", {}), ("2", {"PYTHONPATH": str(tools.ROOT / "src")})]:
        environment = os.environ | {"PYTHONHASHSEED": seed, "OPHID_VERIFY": ""} | extra
        tools.ophid("cc", "-O2", "-c", source, "-o", tmp_path / "json.o", env=environment)
        outputs.add((tmp_path / "json.o").read_bytes())
    assert len(outputs) == 1


def test_threads_that_compile_at_once_do_not_disturb_each_other():
    text = tools.c_to_ir("""
        static _Thread_local int calls;
        static int digits(unsigned __int128 n) { return n ? 1 + digits(n / 10) : 0; }
        long f(int n) {
            int a[64];
            long sum = ++calls;
            for (int i = 0; i < 64; i++) a[i] = i * n;
            for (int i = 0; i < 64; i++) sum += a[i];
            return sum * 12345 + digits((unsigned __int128)n << 70);
        }""")
    shared = ophid.parse(text)

    def work(number):
        own = ophid.parse(text)
        ophid.optimize(own)
        library = ophid.compile(shared if number % 2 else text.replace("12345", str(number)))
        return library.f(3), str(own)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            results = list(pool.map(work, range(6)))
    finally:
        sys.setswitchinterval(interval)
    assert [number for number, _ in results] == [6049 * (12345 if n % 2 else n) + 22 for n in range(6)]
    assert {optimised for _, optimised in results} == {work(0)[1]}


@pytest.mark.parametrize("words", ["opt small.ll", "cc -c small.ll", "cc small.ll"])
def test_a_full_disk_leaves_the_old_output(words, tmp_path):
    (tmp_path / "small.ll").write_text(SMALL + f'@text = global [9000 x i8] c"{"x" * 9000}"\n')
    (tmp_path / "old").write_text("precious")
    (tmp_path / "link").symlink_to("old")
    options = {"cwd": tmp_path, "check": False, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    assert_refused(tools.ophid(*words.split(), "-o", "/dev/full", **options), "No space left")
    for output in ("old", "link"):
        done = tools.ophid(*words.split(), "-o", output, **options, **limited(resource.RLIMIT_FSIZE, 4096))
        assert_refused(done, "File too large")
    assert sorted(os.listdir(tmp_path)) == ["link", "old", "small.ll"]
    assert (tmp_path / "old").read_text() == "precious"


def test_an_interrupt_leaves_nothing(tmp_path):
    """The second input is a pipe: once it is open, an object is waiting in the temporary folder."""
    (tmp_path / "small.ll").write_text(SMALL)
    os.mkfifo(tmp_path / "pipe.ll")
    process = subprocess.Popen(
        [*COMMAND, "cc", "small.ll", "pipe.ll"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open(tmp_path / "pipe.ll", "w"):
        assert len(os.listdir(tmp_path)) == 3
        process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert sorted(os.listdir(tmp_path)) == ["pipe.ll", "small.ll"]


def test_what_is_too_large_is_refused_within_little_memory(tmp_path):
    def attempt(source, megabytes=600):
        cap = limited(resource.RLIMIT_AS, megabytes << 20)
        return tools.ophid("cc", "-c", "-x", "ir", source, "-o", tmp_path / "out.o", check=False, **cap)

    source = tmp_path / "in.ll"
    with source.open("wb") as file:
        file.truncate(1 << 36)
    assert_refused(attempt(source), "larger than the limit of 256 MiB")
    assert_refused(attempt("/dev/zero"), "larger than the limit of 256 MiB")
    assert_refused(attempt("/dev/zero", 150), "out of memory")
    for text, message in [
        (
            "@a = global " + "[1 x " * 100_000 + "i8" + "]" * 100_000 + " zeroinitializer",
            "more than 100 deep",
        ),
        ("@a = global { i8, [4000000000 x i8] } { i8 1, [4000000000 x i8] undef }", "at most 1 GiB"),
    ]:
        source.write_text(text)
        assert_refused(attempt(source), message)
    assert os.listdir(tmp_path) == ["in.ll"]


def test_an_interrupt_waits_for_a_safe_place():
    """Raised within compiled arithmetic on large integers, it would abort the process."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    reached = []
    try:
        for pause in (breathe, list):
            with pytest.raises(KeyboardInterrupt), PausedCollector():
                signal.raise_signal(signal.SIGINT)
                reached.append("before")
                pause()
                reached.append("after")
            assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert reached == ["before", "before", "after"]
