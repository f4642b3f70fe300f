"""Reads the files in topics/, which hold the forms that programs are made of.

    [name]          starts a feature. A program uses a few, and all that are named `always`
    int    FORM     one way to write an expression of that sort; indented lines continue it
    do     FORM     a statement
    twist  FORM     a statement that runs once, in mid-loop, and breaks what the JIT has assumed
    Int    a = FORM a variable of that sort, with its first value

In a form, `$int` is an expression, `$Int` a variable, `$block` some statements, and text between backticks
a choice, with semicolons between the alternatives. `Source` fills in the holes that name new definitions,
in whose bodies `ITSELF` is their own name.
"""

import re
from collections import defaultdict
from pathlib import Path

ALWAYS = "always"
_COLUMN = 8

FEATURES = defaultdict(lambda: defaultdict(list))  # By name and sort: forms.
VARIABLES = defaultdict(dict)  # By sort and name: the form of the first value.


def _read(text):
    for entry in re.findall(r"^[^#\s].*(?:\n .*)*", text, re.MULTILINE):
        if entry.startswith("["):
            feature = FEATURES[entry.strip("[]")]
            continue
        sort, form = entry.split()[0], "\n".join(line[_COLUMN:] for line in entry.splitlines())
        if sort.islower():
            feature[sort].append(form)
        else:
            name, value = form.split(" = ", 1)
            VARIABLES[sort][name] = value


for _path in sorted(Path(__file__).with_name("topics").glob("*.txt")):
    _read(_path.read_text())
