"""A function both compiled and plain, with the tally of what the JIT's passes did to it."""

import textwrap
from unittest import mock

import numpy as np

import ophid
from ophid.driver.options import Options
from ophid.python import compiler
from ophid.python.runtime import installed


class Pair:
    def __init__(self, source, threshold=40, **names):
        self.source = textwrap.dedent(source)
        self.plain = self._define(names)
        self.jitted = ophid.jit(self._define(names), threshold=threshold)
        self.tallies = []

    def _define(self, names):
        namespace = {"np": np, "M32": 2**32 - 1, "M64": 2**64 - 1, **names}
        exec(self.source, namespace)
        return namespace["f"]

    def _options(self, **given):
        options = Options(**given, stats=True, verify=True)
        if not given:
            self.tallies.append(options.tally)
        return options

    def agree(self, *args):
        with mock.patch.object(compiler, "Options", self._options):
            found = outcome(self.jitted, args)
        assert found == outcome(self.plain, args), f"{args}\n{self.source}"

    def warm(self, *args):
        """Until the whole function is compiled, and stays so."""
        for _ in range(60):
            self.agree(*args)
        assert self.tallies, ophid.explain(self.jitted)
        return self

    def never_recompiling(self):
        return mock.patch.object(installed.Installed, "review", return_value=installed.GO_ON)

    def count(self, step):
        """In the latest compilation."""
        return self.tallies[-1].counts.get(step, 0)

    def assert_stays_native(self, *args):
        before = ophid.explain(self.jitted).deopts
        self.agree(*args)
        assert ophid.explain(self.jitted).deopts == before, ophid.explain(self.jitted)


def outcome(function, args):
    try:
        result = function(*args)
    except Exception as error:
        return repr(error)
    return repr(sorted(result.items()) if isinstance(result, dict) else result)
