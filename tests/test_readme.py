"""The README's example runs, and the manual's links lead somewhere."""

import re
import sys

from support import tools

PAGES = [tools.ROOT / "README.md", *sorted((tools.ROOT / "docs").glob("*.md"))]


def test_the_example(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    lines = tools.run(sys.executable, tmp_path / "example.py").stdout.splitlines()
    n = 10_000_000
    assert lines[0].startswith(f"{(n - 1) * n * (2 * n - 1) // 6} squares")
    assert "compiles 0" not in lines[0]
    assert lines[-1] == "42"


def test_links():
    for page in PAGES:
        for link in re.findall(r"\]\(([\w./-]+\.md|LICENSE)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
