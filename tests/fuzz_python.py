"""Compare random Python functions under the JIT with CPython. `--show` prints a seed's program."""

import argparse
import faulthandler
import os
import sys
import traceback

from support.random_python import Source, compare


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed (0)")
    parser.add_argument("--count", type=int, default=1000, help="how many programs (1000)")
    parser.add_argument("--guards", type=int, default=0, help="make this many guards of each fail in turn")
    parser.add_argument("--show", action="store_true", help="print the first seed's program")
    settings = parser.parse_args()
    if settings.show:
        print(Source(settings.seed).text)
        return 0
    os.environ["OPHID_VERIFY"] = "1"
    faulthandler.enable()
    compare(0)  # So that the children inherit the JIT's own routines, compiled.
    seeds = range(settings.seed, settings.seed + settings.count)
    failures = [seed for seed in seeds if not _passes(seed, settings.guards)]
    print(f"{len(seeds) - len(failures)} passed, {len(failures)} failed", *failures)
    return len(failures) > 0


def _passes(seed, guards):
    """In a child process, so that a crash fails one seed and no more."""
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        faulthandler.dump_traceback_later(120, exit=True)
        try:
            compare(seed, guards)
        except BaseException:
            print(f"seed {seed}:", traceback.format_exc(limit=-3)[:2000], flush=True)
            os._exit(1)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


if __name__ == "__main__":
    sys.exit(main())
