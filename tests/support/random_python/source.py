"""One random program. It is small and uses few features, so that those few meet each other often."""

import random
import re
from textwrap import indent

from support.random_python.grammar import ALWAYS, FEATURES, VARIABLES

CLASSES = (
    ["Plain"] * 4 + ["Slotted"] * 3 + ["Child", "Guarded", "Late", "Record", "Packed", "Mortal", "Hooked"]
)
_OPTIONAL = sorted(set(FEATURES) - {ALWAYS})
_FIRST_VALUES = {name: value for names in VARIABLES.values() for name, value in names.items()}
_HOLE = re.compile(r"^( *)\$block$|\$(\w+)", re.MULTILINE)
_MOST_DEFINITIONS = 3
_ROUTINES = {  # The holes that name a definition, with its parameters and the sort of its body.
    "function": ("a, b=2", "returns"),
    "generator": ("a, b=2", "yields"),
    "method": ("p, a", "returns"),
    "transform": ("a, p, q", "gives"),
    "worker": ("a, xs, d", "works"),
}


class Source:
    """`text` defines `main(start, stop, at, *setup())`, whose loop has a twist on trip `at`.

    The names that it does not define are those of library.py.
    """

    def __init__(self, seed):
        self.seed = seed
        self.rng = rng = random.Random(seed)
        self.is_large = seed % 20 == 19
        self.features = rng.sample(_OPTIONAL, 8 if self.is_large else rng.randint(2, 4))
        self.definitions = {}  # By name: the text, or None while it is being written.
        self.used = {}  # The variables of the function that is being written.
        self.level = 0
        text = self._main()
        classes = f"A, B = {rng.choice(CLASSES)}, {rng.choice(CLASSES)}"
        text = "\n".join([*self.definitions.values(), text]) + "\n"
        self.text = f"{classes}\n{text}" if re.search(r"\b[AB]\b", text) else text
        if re.search("Mortal|Tracked|weakref|__del__", self.text):
            # It is a documented difference that an argument outlives its callee's other locals.
            self.text = re.sub(
                r"def \w+\((?:a, )?(p, q|p)(?:, a)?\):\n", r"\g<0>    held.append((\1))\n", self.text
            )

    def _main(self):
        rng = self.rng
        body = [self._statement() for _ in range(5 if self.is_large else rng.choice([1, 2, 2, 3]))]
        twist = self._fill(self._form("twist", 1), 0)
        hidden, twisted = self._apart(lambda: self._fill(self._form("twist", 1), 0))
        body.insert(rng.randint(0, len(body)), f"if i == at:\n{indent(twist, '    ')}")
        if rng.random() < 0.25:
            body.insert(rng.randint(0, len(body)), rng.choice(["fuse()", "trap = Trap()"]))
        homes = {name: rng.choice(["local"] * 5 + ["parameter"] * 3 + ["global"]) for name in self.used}
        homes |= {name: "parameter" for name in twisted if homes.get(name) == "local"}
        locals_, parameters, globals_ = (
            [name for name in homes if homes[name] == home] for home in ("local", "parameter", "global")
        )
        shared = [f"global {name}" for name in globals_]
        setup = [
            *shared,
            *self._first_values({*twisted, *parameters, *globals_} - {*locals_}),
            _function(
                "twist()", [f"{'global' if n in globals_ else 'nonlocal'} {n}" for n in twisted] + [hidden]
            ),
            "Fuse.action = twist",
            f"return [{', '.join(parameters)}]",
        ]
        trips = rng.choice(["range(start, stop)"] * 5 + ["list(range(start, stop))", "count_up(start, stop)"])
        results = [name for name in homes if name in VARIABLES["Int"] or rng.random() < 0.8]
        main = [
            *shared,
            *self._first_values(locals_),
            f"for i in {trips}:\n" + indent("\n".join(body), "    "),
            f"return [{', '.join(results)}]",
        ]
        header = f"main({', '.join(['start', 'stop', 'at', *parameters])})"
        return f"{_function('setup()', setup)}\n{_function(header, main)}"

    def _first_values(self, names):
        return [f"{name} = {self._fill(_FIRST_VALUES[name], 0)}" for name in sorted(names)]

    def _apart(self, write):
        """What `write` returns, and the variables in it."""
        outer, self.used = self.used, {}
        text = write()
        inner, self.used = self.used, outer
        return text, list(inner)

    def _form(self, sort, depth):
        """At depth 0, one with no expression in it, if there is one."""

        def forms_of(features):
            forms = [form for name in features for form in FEATURES[name][sort]]
            return forms if depth > 0 else [form for form in forms if not re.search(r"\$[a-z]", form)]

        special, plain = forms_of(self.features), forms_of([ALWAYS]) or FEATURES[ALWAYS][sort]
        if sort == "do" and self.level >= 2:
            special, plain = ([form for form in forms if "$block" not in form] for forms in (special, plain))
        is_special = special and self.rng.random() < (0.75 if depth > 0 else 0.3)
        return self.rng.choice(special if is_special or not plain else plain)

    def _statement(self):
        return self._fill(self._form("do", 1), self.rng.choice([1, 1, 2] if self.level == 0 else [0, 1]))

    def _block(self):
        self.level += 1
        statements = [self._statement() for _ in range(self.rng.choice([1, 1, 2]))]
        self.level -= 1
        return "\n".join(statements)

    def _fill(self, form, depth):
        def fill_hole(match):
            margin, sort = match.groups()
            if sort is None:
                return indent(self._block(), margin)
            if sort in VARIABLES:
                name = self.rng.choice(list(VARIABLES[sort]))
                self.used[name] = None
                return name
            if sort in _ROUTINES:
                return self._define(sort)
            return self._fill(self._form(sort, depth), max(0, depth - self.rng.choice([1, 1, 2])))

        form = re.sub(r"`(.*?)`", lambda match: self.rng.choice(match[1].split(";")), form)
        return _HOLE.sub(fill_hole, form)

    def _define(self, sort):
        """The name of a new definition, or of a finished one: so only `ITSELF` recurses."""
        finished = [name for name, text in self.definitions.items() if text and name.startswith(sort)]
        if len(self.definitions) >= _MOST_DEFINITIONS or (finished and self.rng.random() < 0.5):
            return self.rng.choice(finished or [f"small_{sort}"])
        name = f"{sort}{len(self.definitions)}"
        self.definitions[name] = None
        owners = self.rng.choice([["Base"], ["Base", "B"]]) if sort == "method" else []
        parts = [f"{self._routine(name, *_ROUTINES[sort])}\n{each}.{name} = {name}" for each in owners]
        self.definitions[name] = "\n".join(parts) or self._routine(name, *_ROUTINES[sort])
        return name

    def _routine(self, name, parameters, sort):
        outer, self.level = self.level, 1
        body, names = self._apart(lambda: self._fill(self._form(sort, 1).replace("ITSELF", name), 1))
        self.level = outer
        first_values = self._first_values({*names} - {*re.findall(r"\w+", parameters)})
        return _function(f"{name}({parameters})", ["i = a", *first_values, body])


def _function(header, statements):
    return f"def {header}:\n" + indent("\n".join(statements), "    ")
