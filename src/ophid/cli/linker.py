"""The system's cc, which links for ophid and assembles the user's own .s files."""

import shutil

from ophid.cli.programs import output_of
from ophid.errors import plain_error
from ophid.targets import host_name
from ophid.targets.toolchains import TOOLCHAINS


def system_cc(cpu: str, words: list[str]) -> bytes:
    """Run it, or the cross gcc for another CPU, and return what it printed."""
    triple = TOOLCHAINS[cpu].triple
    is_host = cpu == host_name()
    program = "cc" if is_host else f"{triple}-gcc"
    if shutil.which(program) is None:
        package = "build-essential" if is_host else f"gcc-{triple}".replace("_", "-")
        raise plain_error(
            f"linking for {triple} needs {program}, and there is none on the path: install it "
            f"(on Debian or Ubuntu, 'sudo apt install {package}')"
        )
    return output_of([program, *words])
