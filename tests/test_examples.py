"""The programs in examples/, run as their comments say."""

import os
import shutil
import sys
import zlib
from pathlib import Path

from support import tools

EXAMPLES = tools.ROOT / "examples"


def test_a_script_gives_its_answer_under_ophid_run():
    assert "410011 takes the most steps: 448" in tools.ophid("run", EXAMPLES / "collatz.py").stdout


def test_the_llvmlite_program():
    assert tools.run(sys.executable, EXAMPLES / "from_llvmlite.py").stdout == "32.0\n"


def test_the_c_extension(tmp_path):
    source = shutil.copytree(EXAMPLES / "c_extension", tmp_path / "source")
    environment = {**os.environ, "CC": f"{sys.executable} -m ophid cc"}
    install = ["install", "--no-build-isolation", "--no-index", "--target", tmp_path / "site", source]
    done = tools.run(sys.executable, "-m", "pip", "-v", *install, env=environment)
    assert "ophid cc" in done.stdout + done.stderr
    check = "import checksum; print(checksum.adler32(bytes(range(256)) * 99))"
    found = tools.run(sys.executable, "-c", check, cwd=tmp_path / "site").stdout
    assert int(found) == zlib.adler32(bytes(range(256)) * 99)


def test_perf_can_name_compiled_functions():
    script = """
import os, ophid
library = ophid.compile('define i8 @"odd\\\\0Aname"() { ret i8 1 }')
@ophid.jit(threshold=2)
def hot(n):
    return n + 1
[hot(n) for n in range(50)]
print(os.getpid(), library.address("odd\\nname"))
"""
    done = tools.run(sys.executable, "-c", script, env={**os.environ, "OPHID_PERF": "1"})
    process, address = map(int, done.stdout.split())
    path = Path(f"/tmp/perf-{process}.map")
    entries = [line.split(" ", 2) for line in path.read_text().splitlines()]
    path.unlink()
    places = {name.split()[0]: (int(start, 16), int(size, 16)) for start, size, name in entries}
    assert places["odd?name"][0] == address
    assert places["hot"][1] > 0
