"""A function both compiled and plain, with the tally of what the JIT's passes did to it."""

import textwrap
from unittest import mock

import numpy as np

import ophid
from ophid.driver.options import Options
from ophid.python import settings
from ophid.python.runtime import installed


class Pair:
    def __init__(self, source, threshold=40, bisect=-1, **names):
        self.bisect = bisect
        self.source = textwrap.dedent(source)
        self.plain = self._define(names)
        self.jitted = ophid.jit(self._define(names), threshold=threshold)
        self.tallies = []

    def _define(self, names):
        namespace = {"np": np, "M32": 2**32 - 1, "M64": 2**64 - 1, **names}
        exec(self.source, namespace)
        return namespace["f"]

    def agree(self, *args):
        options = Options(stats=True, bisect=self.bisect)
        with mock.patch.object(settings, "options", options):
            found = outcome(self.jitted, args)
        if options.tally.taken or options.tally.events:
            self.tallies.append(options.tally)
        assert found == outcome(self.plain, args), f"{args}\n{self.source}"

    def warm(self, *args):
        """Until the whole function is compiled, and stays so."""
        for _ in range(60):
            self.agree(*args)
        assert self.tallies, ophid.explain(self.jitted)
        return self

    def never_recompiling(self):
        return mock.patch.object(installed.Installed, "review", lambda *_: installed.GO_ON)

    def count(self, step):
        """In the latest call that compiled anything."""
        tally = self.tallies[-1]
        return tally.counts.get(step, 0) + tally.events.get(step, 0)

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
