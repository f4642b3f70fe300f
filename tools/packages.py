"""Build the C extensions of workloads/packages.toml from source, and run each one's check and tests."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tomllib
import venv
from pathlib import Path

LIST = Path(__file__).resolve().parents[1] / "workloads/packages.toml"
PATIENCE = 1800  # Seconds for one step.


class Failed(Exception):
    pass


def step(name, command, folder, environment):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    try:
        done = subprocess.run(command, cwd=folder, env=environment, timeout=PATIENCE, **options)
    except subprocess.TimeoutExpired:
        raise Failed(f"{name} took over {PATIENCE} s") from None
    if done.returncode != 0:
        raise Failed(f"{name} failed:\n{done.stdout[-6000:]}")


def name_of(package):
    return package["requirement"].partition("==")[0]


def try_package(package, folder, pip, environment):
    name = name_of(package)
    environment = environment | package.get("environment", {})
    folder.mkdir()
    download = [*pip, "download", "--no-deps", "--no-binary", name, package["requirement"]]
    step("downloading", download, folder, environment)
    (archive,) = folder.iterdir()
    start = time.monotonic()
    step("building", [*pip, "install", "--no-deps", "--no-cache-dir", archive], folder, environment)
    seconds = time.monotonic() - start
    step("the check", ["python", "-I", "-c", package["check"]], folder, environment)
    step("unpacking", ["tar", "xf", archive, "--strip-components=1"], folder, environment)
    step("its tests", ["sh", "-c", package["tests"]], folder, environment)
    return f"built in {seconds:.0f} s, and passed its check and its tests"


def main():
    packages = {name_of(each): each for each in tomllib.loads(LIST.read_text(encoding="utf-8"))["package"]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(packages)}; all by default")
    parser.add_argument("--cc", default="ophid-cc", help="the compiler (default: %(default)s)")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in packages:
            parser.error(f"there is no package '{name}' in {LIST.name}")
    failures = 0
    with tempfile.TemporaryDirectory(prefix="ophid-packages-") as scratch:
        python = Path(scratch, "venv/bin/python")
        venv.create(python.parents[1], symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", "pytest", "psutil"], check=True)
        environment = os.environ | {"CC": arguments.cc, "PATH": f"{python.parent}:{os.environ['PATH']}"}
        for name in arguments.names or packages:
            try:
                outcome = try_package(packages[name], Path(scratch, name), pip, environment)
            except Failed as failure:
                outcome, failures = failure, failures + 1
            print(f"{packages[name]['requirement']}: {outcome}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
