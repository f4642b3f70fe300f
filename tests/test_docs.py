"""The manual's examples run, and its links and file names lead somewhere."""

import re
import sys

import pytest
from support import tools

PAGES = [tools.ROOT / "README.md", *sorted((tools.ROOT / "docs").glob("*.md"))]


def test_the_first_example(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    lines = tools.run(sys.executable, tmp_path / "example.py").stdout.splitlines()
    n = 10_000_000
    assert lines[0].startswith(f"{(n - 1) * n * (2 * n - 1) // 6} squares")
    assert "compiles 0" not in lines[0]
    assert lines[-1] == "42"


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_of_a_page(page, tmp_path):
    """An example may go on from those above it."""
    text = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    assert "assert" in text
    (tmp_path / "example.py").write_text(text)
    tools.run(sys.executable, tmp_path / "example.py", cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub("(?s:```.*?```)|`.*?`", "", page.read_text())
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_file_names(page):
    names = re.findall(r"`([\w/]+/\w+\.(?:py|rules|sh))`", page.read_text())
    homes = [tools.ROOT, tools.ROOT / "src/ophid", tools.ROOT / "src/ophid/python"]
    missing = {name for name in names if not any((home / name).exists() for home in homes)}
    assert missing <= {"src/ophid/opt/twin_stores.py"}  # The reader is to write that one.
