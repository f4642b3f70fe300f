"""Dense loops. Each seed is a C loop, against gcc, and a Python loop and a nest, against CPython."""

import tempfile
from pathlib import Path

from support import random_dense_c, random_dense_python
from support.random_nested_python import Nest

from campaigns.reduction import blame

BATCH = 25


def _threshold(seed):
    """With none, ophid also chooses which loop of a nest to enter."""
    return None if seed % 2 else 150


def _check_c(seeds, options=None):
    units = list(random_dense_c.UNITS)
    unit = units[seeds[0] // BATCH % len(units)]
    with tempfile.TemporaryDirectory() as folder:
        wrong, _ = random_dense_c.run([*map(random_dense_c.Kernel, seeds)], unit, Path(folder), options)
    return {seed: f"{unit}: {outcome}" for seed, outcome in wrong.items()}


def check(seeds):
    wrong = _check_c(seeds)
    for seed in seeds:
        random_dense_python.compare(random_dense_python.Source(seed))
        random_dense_python.compare(Nest(seed), threshold=_threshold(seed))
    return [wrong.get(seed) for seed in seeds]


def reduce(seed):
    """The loops are a few lines long as they are."""
    if _check_c([seed]):
        culprit = blame(lambda options: (bool(_check_c([seed], options)), options.tally))
        return ".c", random_dense_c.Kernel(seed).text, culprit
    source = random_dense_python.Source(seed)
    source = source if _fails(source, None) else Nest(seed)
    return ".py", source.text, blame(lambda options: (_fails(source, options), options.tally))


def _fails(source, options):
    try:
        random_dense_python.compare(source, options, _threshold(source.seed) if type(source) is Nest else 150)
    except AssertionError:
        return True
    return False
