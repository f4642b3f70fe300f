"""`ophid view`, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect, sync_playwright
from support import tools

ATTACK = "</script><img src=x onerror=alert(1)><!-- $title é"
SUM = f"""\
// {ATTACK}
long total(long *items, long count) {{
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum = sum * 3 + items[i];
    items[0] = sum;
    return sum;
}}
static int unused(void) {{ return 1; }}
int other(void) {{ return 2; }}
"""
SCRIPT = f"""\
import sys
class Loud:
    def __repr__(self):
        sys.exit("the page ran the program's code")
LOUD = Loud()
def halves(n):
    total = 0.0
    for i in range(n):
        total += i / 2 if LOUD is not None else len({ATTACK!r})
    return total
print(halves(3000), sys.argv[1:])
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tools.find("chromium"))


@pytest.fixture
def view(browser, tmp_path):
    """Opens the page of a program. The test fails if the page loads anything else, or complains."""
    page, trouble, target = browser.new_page(), [], tmp_path / "page.html"
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("console", trouble.append)
    page.on("request", lambda request: request.url == target.as_uri() or trouble.append(request.url))

    def open_page(name, text, *words):
        (tmp_path / name).write_bytes(text.encode())
        page.output = tools.ophid("view", tmp_path / name, "-o", target, *words).stdout
        page.goto(target.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def record_of(tmp_path, name, text, *words):
    (tmp_path / name).write_bytes(text.encode())
    page = tools.ophid("view", tmp_path / name, "-o", "-", *words).stdout
    return json.loads(re.search(r'application/json">(.*)</script>', page)[1])


def test_a_click_lights_a_value_in_every_column(view):
    page = view("süm one.c", SUM, "--function", "total", "--disable", "unroll")
    expect(page.locator("#function option")).to_have_text(["total"])
    page.locator("#ir .row:not(.removed)", has_text="= add nsw").filter(has_text="; add").first.click()
    expect(page.locator("#source .lit")).to_contain_text("sum = sum * 3 + items[i];")
    expect(page.locator("#ir .row.its-phi").first).to_contain_text("= phi")
    expect(page.locator("#graph g.lit")).to_have_count(1)
    expect(page.locator("#code .lit").first).to_contain_text(re.compile("add|lea"))
    register = re.search(r"in (\w+)", page.locator("#details").inner_text())[1]
    expect(page.locator("#code .lit").last).to_contain_text(register)
    expect(page.locator("#graph path.back")).to_have_count(1)


def test_each_pass_marks_its_changes(view):
    page = view("sum.c", SUM, "--function", "total")
    page.get_by_role("button", name="input").click()
    expect(page.locator("#ir .phi")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#stage-title")).to_contain_text("After slots")
    expect(page.locator("#ir .phi.added")).to_have_count(2)
    expect(page.locator("#ir .removed", has_text="= slot")).to_have_count(4)
    note = page.locator("#ir .row:not(.removed) .note", has_text="def(entry)")
    expect(note).to_be_hidden()
    page.get_by_label("Memory SSA").check()
    expect(note).to_be_visible()


def test_names_and_source_stay_text(view):
    page = view("<b>&.ll", f'; {ATTACK}\ndefine i8 @"{ATTACK}"(i8 %"<i>") {{\n"<u>":\n  ret i8 %"<i>"\n}}\n')
    expect(page.locator("#function option")).to_have_text([ATTACK])
    expect(page.locator("#source .row").first).to_contain_text(ATTACK)
    expect(page.locator("#ir")).to_contain_text("<i>")
    expect(page.locator("header strong")).to_have_text("<b>&.ll")
    expect(page.locator("img, b, u, main i")).to_have_count(0)


def test_a_script_shows_types_representations_and_guards(view):
    page = view("halves.py", SCRIPT, "--function", "halves", "--", "--flag")
    assert page.output == "2249250.0 ['--flag']\n"
    page.get_by_role("button", name="conversions").click()
    for switch, words in [("Types", "float"), ("Representations", "raw f64"), ("Guards", "leaves if")]:
        note = page.locator(f"#ir [data-switch={switch.lower()}]", has_text=words).first
        expect(note).to_be_hidden()
        page.get_by_label(switch).check()
        expect(note).to_be_visible()
    page.locator("#source .row", has_text="total += i / 2").click()
    expect(page.locator("#code .lit", has_text=re.compile("addsd|fadd")).first).to_be_visible()


def test_a_function_of_thousands_of_instructions(view):
    lines = [f"if (p[{i}] > x) x += g(x * {i + 3});" for i in range(250)]
    page = view("large.c", "int g(int);\nint f(int x, int *p) {\n" + "\n".join(lines) + "\nreturn x; }\n")
    page.get_by_role("button", name="input").click()
    assert page.locator("#ir .row").count() > 3000
    page.locator("#ir .row", has_text="call @g").last.click()
    expect(page.locator("#source .lit")).to_contain_text("p[249]")
    expect(page.locator("#code .lit").last).to_be_in_viewport()


def test_the_code_on_the_page_is_the_code_in_the_object(tmp_path):
    shown = record_of(tmp_path, "sum.c", SUM, "--function", "total")["functions"][0]["code"]
    listing = tools.ophid("cc", "-O2", "-S", tmp_path / "sum.c", "-o", "-").stdout
    listed = re.findall(r"(?m)^ +[0-9a-f]+  (\S+)", listing.split("\ntotal:")[1].split("\nother:")[0])
    assert [text.split()[0] for _, text, _ in shown] == listed[: len(shown)]
    assert set(listed[len(shown) :]) <= {"nop"}


def test_objects_calls_and_generators_are_all_spelled(tmp_path):
    script = """
import math
class Point:
    def __init__(self, x):
        self.x = x
    def __add__(self, other):
        return Point(self.x + other.x)
def root(x):
    return math.sqrt(x)
def walk(n):
    total, seen = Point(0), {}
    for i in range(n):
        total += Point(root(i) + sum(j for j in range(2)))
        seen.setdefault(str(i & 3).upper(), 1 << 70)
walk(2000)
"""
    (record, *_) = record_of(tmp_path, "walk.py", script, "--function", "walk")["functions"]
    texts = "\n".join(row[2] for row in record["rows"])
    assert "<root>" in texts
    assert record["code"]


def test_a_file_as_windows_saves_it_gives_the_same_page(tmp_path):
    clean = record_of(tmp_path, "sum.c", SUM)
    assert record_of(tmp_path, "sum.c", "\ufeff" + SUM.replace("\n", "\r\n")) == clean


@pytest.mark.parametrize(
    ("name", "text", "words", "message"),
    [
        ("sum.c", SUM, ["--function", "totl"], "the nearest is 'total'"),
        ("sum.c", SUM, ["--functoin", "total"], "the nearest is '--function'"),
        ("halves.py", SCRIPT, ["--function", "halfs"], "the nearest is 'halves'"),
        ("cold.py", "pass\n", [], "no function that was hot enough"),
    ],
    ids=["function", "option", "python", "cold"],
)
def test_a_mistake_is_named_and_leaves_no_page(tmp_path, name, text, words, message):
    (tmp_path / name).write_text(text)
    done = tools.ophid("view", tmp_path / name, "-o", tmp_path / "page.html", *words, check=False)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert not (tmp_path / "page.html").exists()
