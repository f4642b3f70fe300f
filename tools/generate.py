"""Rewrites the generated files: `python tools/generate.py [FILE.rules ...]`, by default all of them."""

import argparse
import subprocess
import sys
from pathlib import Path

from rulegen.folder import write_folder
from rulegen.parser import read_rules
from rulegen.writer import write_rules

from ophid.errors import Error

PACKAGE = Path(__file__).resolve().parent.parent / "src" / "ophid"
OPCODE_TABLE = PACKAGE / "ir" / "ops.py"
TIDYING = (["check", "--fix-only", "--select=F401,E714"], ["check", "--fix-only", "--select=I"], ["format"])


def all_sources() -> list[Path]:
    return [OPCODE_TABLE, *sorted(PACKAGE.rglob("*.rules"))]


def generate(source: Path) -> tuple[Path, str]:
    """Where the code for `source` belongs, and its text."""
    if source == OPCODE_TABLE:
        path, text = source.with_name("fold_integers.py"), write_folder()
    else:
        path, text = source.with_name(f"{source.stem}_rules.py"), write_rules(read_rules(source))
    for step in TIDYING:
        command = [sys.executable, "-m", "ruff", *step, "--quiet", f"--stdin-filename={path}"]
        text = subprocess.run(
            command,
            input=text,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
            cwd=PACKAGE.parent.parent,
        ).stdout
    return path, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE.rules")
    try:
        for source in parser.parse_args().files or all_sources():
            path, text = generate(source.resolve())
            path.write_text(text, encoding="utf-8")
    except (Error, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
