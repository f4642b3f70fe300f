"""The system's cc, which links for ophid and assembles the user's own .s files."""

import os
import re
import shutil

from ophid.cli.files import Scratch
from ophid.cli.programs import output_of
from ophid.errors import plain_error
from ophid.targets import host_name
from ophid.targets.toolchains import TOOLCHAINS

# In characters. Linux allows no fewer than 128 KiB for the arguments and the environment.
LONG_COMMAND = 100_000
_CALLED = "_OPHID_CALLED"  # In the environment: the programs that led to this process.


def system_cc(cpu: str, words: list[str], scratch: Scratch) -> bytes:
    """Run it, or the cross gcc for another CPU, and return what it printed."""
    triple = TOOLCHAINS[cpu].triple
    is_host = cpu == host_name()
    names = ["cc", "gcc"] if is_host else [f"{triple}-gcc"]
    program = next(filter(None, map(_other_than_ophid, names)), None)
    if program is None:
        package = "build-essential" if is_host else f"gcc-{triple}".replace("_", "-")
        raise plain_error(
            f"linking for {triple} needs {names[0]}, and there is none on the path: install it "
            f"(on Debian or Ubuntu, 'sudo apt install {package}')"
        )
    if sum(map(len, words)) > LONG_COMMAND:
        lines = [re.sub(r"""[\s'"\\]""", r"\\\g<0>", word) + "\n" for word in words]
        words = ["@" + scratch.holding(os.fsencode("".join(lines)), "arguments")]
    return output_of([program, *words], {_CALLED: os.pathsep.join([*_called(), program])})


def _other_than_ophid(name: str) -> str | None:
    """People link or copy `ophid-cc` to `cc`, for builds that ignore $CC. Calling that would never end."""
    for folder in os.get_exec_path():
        path = shutil.which(name, path=folder or os.curdir)
        if path and path not in _called() and os.path.basename(os.path.realpath(path)) != "ophid-cc":
            return path
    return None


def _called() -> list[str]:
    return os.environ.get(_CALLED, "").split(os.pathsep)
