"""What `ophid.explain` and `ophid run --explain` say."""

import re
from decimal import Decimal
from html.parser import HTMLParser

from support import tools

import ophid


def remarks_on(function, source):
    """The line of the report that holds `source`, and the warnings under it."""
    return re.search(rf"(?m)^.*\| .*{re.escape(source)}.*(\n +\| +\^.*)*", str(ophid.explain(function)))[0]


def half(x):
    return x / 2


def test_each_line_says_what_it_became():
    @ophid.jit(threshold=20)
    def work(items, money):
        total = 0.0
        for item in items:
            total += half(item)
            money = money * 1
            if item < 0:
                print("never")
        return total

    for _ in range(60):
        work([1, 2, 3], Decimal(2))
    assert re.search("native .* loop over list", remarks_on(work, "for item"))
    assert re.search("native .* float arithmetic; inlines half", remarks_on(work, "total +="))
    assert re.search(
        r"(?s)generic .*`\*` has no fast form for Decimal and int. Try: ", remarks_on(work, "money =")
    )
    assert " cold " in remarks_on(work, "never")


def test_a_failed_guard_is_counted_on_its_line():
    @ophid.jit(threshold=20)
    def square(x):
        return x * x

    for number in [*range(200), *[0.5] * 15]:
        square(number)
    report = ophid.explain(square)
    counts = re.findall(
        r"a guard failed (\d+) times, because .* of type int.*Try: let this line see", str(report)
    )
    assert counts == ["15"] and report.deopts == 15


def test_a_function_without_source():
    names = {}
    exec("def f(n):\n    return n + 1", names)
    function = ophid.jit(names["f"], threshold=2)
    assert [function(n) for n in range(20)][-1] == 20
    assert re.search(r"2 native +\| +# integer arithmetic", str(ophid.explain(function)))


def test_source_stays_text_in_a_notebook():
    @ophid.jit(threshold=2)
    def marked_up(n):
        return len("<script>&amp;</table>") + n

    assert [marked_up(n) for n in range(20)][-1] == 40
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(ophid.explain(marked_up)._repr_html_())
    assert tags == {"div", "b", "table", "tr", "td"}
    assert '        return len("<script>&amp;</table>") + n' in texts


def test_run_explains_the_hottest_functions_at_the_end(tmp_path):
    script = tmp_path / "café.py"
    lines = ["def cold(): pass", "def hot(n):", "\ts = 0", "\tfor i in range(n):", "\t\ts += i", "\treturn s"]
    lines += ["cold()", "print(hot(3_000_000))", "raise SystemExit(3)"]
    script.write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = tools.ophid("run", "--explain", script, check=False)
    assert (done.returncode, done.stdout) == (3, "4499998500000\n")
    assert re.search(r"5 native +\| +s \+= i +# integer arithmetic", done.stderr)
    assert "def cold" not in done.stderr
