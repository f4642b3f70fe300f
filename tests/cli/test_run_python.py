"""`ophid run` for Python programs, judged by `python` on the same files."""

import subprocess
import sys

import pytest

HELPER = """
def total(n):
    s = 0
    for i in range(n):
        s += i * i
    return s

def fail():
    return 1 // (total(0))
"""
PROGRAMS = {
    "surroundings": """
import os, sys, __main__
print(sys.argv, os.path.realpath(sys.path[0]), __name__, __file__, __package__, __doc__)
print(sorted(globals()), __main__.__dict__ is globals(), type(__builtins__), input())
""",
    "hot": "import helper\ns = 0\nfor i in range(20000):\n    s += i\nprint(s, i, helper.total(5000))",
    "status": "import sys\nprint('out')\nsys.exit(7)",
    "message": "raise SystemExit('goodbye')",
    "traceback": "import helper\nfor i in range(3000):\n    pass\nhelper.fail()",
    "interrupt": "raise KeyboardInterrupt",
    "syntax": "print('never')\nx = = 1\n",
    "shutdown": """
import atexit, gc, threading, time
atexit.register(print, "last", gc.isenabled())
threading.Thread(target=lambda: (time.sleep(0.1), print("thread"))).start()
""",
    "deep": "def down(n):\n    return n and down(n - 1)\nprint(down(994))",
    "saved_on_windows": "\ufeff# caf\u00e9\r\nif True:\r\n\tnom_\u00e9 = 3\r\n\tprint(nom_\u00e9)\r\n",
}


def run(folder, *words):
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, input="typed\n", capture_output=True, text=True
    )
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def project(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    for name, source in PROGRAMS.items():
        (tmp_path / f"{name}.py").write_bytes(source.encode())
    return tmp_path


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_script_runs_as_under_python(project, name):
    words = [f"{name}.py", "--stats", "two words"]
    assert run(project, "-m", "ophid", "run", *words) == run(project, *words)


@pytest.mark.parametrize("name", ["surroundings", "hot", "status", "package"])
def test_a_module_runs_as_under_python(project, name):
    (project / "package").mkdir()
    (project / "package" / "__main__.py").write_text(PROGRAMS["surroundings"])
    assert run(project, "-m", "ophid", "run", "-m", name, "-x") == run(project, "-m", name, "-x")


def test_the_script_and_its_own_modules_are_compiled(project):
    (project / "asks.py").write_text(
        "import helper, ophid\n"
        "def own(n):\n    while n:\n        n -= 1\n"
        "own(10**6), helper.total(10**6)\n"
        "print(ophid.explain(own).compiles > 0, ophid.explain(helper.total).compiles > 0)\n"
    )
    assert run(project, "-m", "ophid", "run", "asks.py") == (0, "True True\n", "")


def test_an_import_shows_no_frame_of_ours(project):
    (project / "old.py").write_text("import warnings\nwarnings.warn('old', stacklevel=2)\nint('x')\n")
    (project / "user.py").write_text("import old\n")
    assert run(project, "-m", "ophid", "run", "user.py") == run(project, "user.py")


def test_the_shared_options_reach_the_jit(project):
    status, output, errors = run(project, "-m", "ophid", "run", "--stats", "hot.py")
    assert (status, output) == run(project, "hot.py")[:2]
    assert "\nallocate " in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [(["absent.py"], "cannot read 'absent.py'"), (["-m", "absent"], "No module named absent")],
)
def test_a_missing_program_gets_a_plain_message(project, words, message):
    status, _, errors = run(project, "-m", "ophid", "run", *words)
    assert status == 1
    assert errors.startswith(f"ophid: error: {message}")
