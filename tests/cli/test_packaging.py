"""The builds that give plain Python, and `make demo`. The compiled build is what `make test` runs on."""

import os
import shutil
import sys
import tarfile
import zipfile

import pytest
from support import tools

PROJECT = ["LICENSE", "MANIFEST.in", "Makefile", "README.md", "pyproject.toml", "setup.py"]


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    for name in ("src", "examples", "tools"):
        shutil.copytree(
            tools.ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.egg-info", "*.pyc")
        )
    for name in PROJECT:
        shutil.copy(tools.ROOT / name, folder)
    return folder


def build(kind, folder, **variables):
    script = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    tools.run(sys.executable, "-c", script, cwd=folder, env=os.environ | variables)
    (built,) = (folder / "dist").iterdir()
    return built


def test_a_plain_wheel_made_from_the_sdist_works_on_its_own(checkout, tmp_path):
    with tarfile.open(build("sdist", checkout)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "unpacked")
    wheel = build("wheel", next((tmp_path / "unpacked").iterdir()), OPHID_PURE="1")
    assert wheel.name.endswith("-py3-none-any.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    for path in (checkout / "src").glob("ophid/**/*.*"):  # Such as py.typed, and the viewer's page.
        assert (tmp_path / "site" / path.relative_to(checkout / "src")).exists(), path
    # Without `site`, Python finds neither another ophid nor any other package.
    command = [sys.executable, "-S", "-m", "ophid", "run", checkout / "examples/mandelbrot.ll"]
    assert "#####" in tools.run(*command, cwd=tmp_path / "site").stdout


def test_no_c_compiler_gives_plain_python(checkout):
    assert build("wheel", checkout, CC="./no-compiler").name.endswith("-py3-none-any.whl")


def test_an_editable_install_compiles_nothing(checkout):
    assert build("editable", checkout).name.endswith("-py3-none-any.whl")
    assert not list(checkout.glob("**/*.so"))


def test_make_demo(checkout):
    assert "#####" in tools.run(tools.find("make"), "demo", f"PYTHON={sys.executable}", cwd=checkout).stdout
    assert tools.run(checkout / ".venv-demo/bin/ophid-cc", "--version").stdout.startswith("ophid ")


def test_the_compiler_finds_itself_while_pip_hides_installed_packages(tmp_path):
    """pip isolates a build with a `sitecustomize` module on PYTHONPATH."""
    scripts, hiding = tmp_path / "my scripts", tmp_path / "pip-build-env-1" / "site"
    scripts.mkdir()
    hiding.mkdir(parents=True)
    (hiding / "sitecustomize.py").write_text("import sys; sys.modules['ophid'] = None")
    (scripts / "ophid").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ophid "$@"\n')
    (scripts / "ophid").chmod(0o755)
    (tmp_path / "link").symlink_to(shutil.copy(tools.ROOT / "tools/ophid-cc", scripts))
    environment = os.environ | {"PYTHONPATH": str(hiding)}
    assert tools.run(scripts / "ophid", "--version", env=environment, check=False).returncode != 0
    for command in (scripts / "ophid-cc", tmp_path / "link"):
        assert tools.run(command, "--version", env=environment).stdout.startswith("ophid ")
