"""The checked-in code is what the generator writes, and a bad rule gets a located error."""

import ast

import pytest
from generate import PACKAGE, all_sources, generate

from ophid.errors import Error


@pytest.mark.parametrize("source", all_sources(), ids=lambda source: str(source.relative_to(PACKAGE)))
def test_generated_code_is_up_to_date(source):
    path, text = generate(source)
    is_current = ast.dump(ast.parse(path.read_text(encoding="utf-8"))) == ast.dump(ast.parse(text))
    assert is_current, "run `python tools/generate.py`"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: plus(x, y) => x", "1:4: error: unknown opcode plus"),
        ("a: add(x) => x", "1:4: error: add takes 2 operands, not 1"),
        ("a: add[i33](x, y) => x", "1:8: error: unknown type i33"),
        ("# Note.\na: add(x, y)\n   => z", "3:7: error: z is neither bound"),
        ("a: add(x, y) => x\na: sub(x, y) => x", "2:1: error: there is already a rule named a"),
        ("a: add(x, y) => x\nb: add(x, 0) => x", "2:1: error: b comes after a rule that always matches"),
        ("a: OP(x, y) => x for OP in NONE", "1:28: error: expected a tuple or the name of a group"),
        ("a: add(x, y => x", "1:4: error: "),
        ("add(x, y) -> x", "1:1: error: expected `name: pattern => result`"),
    ],
)
def test_errors_point_at_the_rule(text, message, tmp_path):
    source = tmp_path / "select.rules"
    source.write_text(text)
    with pytest.raises(Error) as caught:
        generate(source)
    assert str(caught.value).startswith(f"{source}:{message}")
