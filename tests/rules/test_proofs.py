"""Z3 proves each integer rule of the simplifier, and catches wrong ones."""

import pytest
from generate import PACKAGE
from rulegen.parser import read_rules
from support.proofs import ProofError, is_integer_rule, prove

SIMPLIFY = read_rules(PACKAGE / "opt" / "simplify.rules")


@pytest.mark.parametrize("rule", list(filter(is_integer_rule, SIMPLIFY.rules)), ids=lambda rule: rule.name)
def test_rule_is_right_and_can_fire(rule):
    prove(SIMPLIFY, rule)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("sub(x, C) => add(x, C)", "wrong"),
        ("sle(x, C) => slt(x, C + 1)", "wrong"),
        ("add(x, C) => x  if C == 0 or C == 1 << 40", "wrong at i64"),
        ("sub(x, C) => add(x, -C, flags=NSW)  if nsw(v)", "wrong"),
        ("sext(add(x, C)) => add(sext(x), C)", "wrong"),
        ("select(c, x, false) => and(c, x)", "wrong"),
        ("mul(x, 0) => and(udiv(x, x), 0)", "wrong"),
        ("shl(add(x, C), D) => add(shl(x, D), C << D)", "shift count"),
        ("trunc(zext(x)) => x", "becomes|wrong"),
        ("add(x, C) => x  if C > 0 and C < 1", "never fires"),
    ],
)
def test_a_wrong_rule_is_caught(text, complaint, tmp_path):
    path = tmp_path / "opt" / "wrong.rules"
    path.parent.mkdir()
    path.write_text(f"wrong: {text}\n")
    file = read_rules(path)
    with pytest.raises(ProofError, match=complaint):
        prove(file, file.rules[0])
