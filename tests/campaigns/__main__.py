"""Runs a campaign of random programs. Stop it at any time: the same command goes on where it left off."""

import argparse
import importlib
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from tqdm import tqdm

from campaigns import SKIPPED
from campaigns.reduction import Died, in_child

NAMES = ("csmith", "dense", "ir", "python", "reader")


def parse_arguments(words):
    parser = argparse.ArgumentParser(
        "python -m campaigns",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many seeds")
    parser.add_argument("--timeout", type=int, default=120, help="the seconds that one program may take")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many processes")
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="shrink the first N failures")
    parser.add_argument("--output", type=Path, default=Path("build/campaigns"), help="for journals and cases")
    parser.add_argument("--again", action="store_true", help="run seeds that the journal has as passed, too")
    parser.add_argument("--background", action="store_true", help="detach, and write the progress to a log")
    return parser.parse_args(words)


@cache
def warmed_up(name, timeout):
    """The campaign, ready to fork from. Its warm-up may crash, so a child tries that first."""
    campaign = importlib.import_module(f"campaigns.{name}")
    if hasattr(campaign, "warm_up"):
        with suppress(Died):
            in_child(campaign.warm_up, seconds=timeout)
            campaign.warm_up()
    return campaign


def check_batch(name, timeout, seeds):
    """If the batch dies, each of its seeds runs alone."""
    campaign = warmed_up(name, timeout)
    try:
        return list(zip(seeds, in_child(campaign.check, seeds, seconds=timeout + len(seeds)), strict=True))
    except Died as death:
        if len(seeds) == 1:
            return [(seeds[0], str(death))]
        return [pair for seed in seeds for pair in check_batch(name, timeout, [seed])]


def run(settings):
    campaign = importlib.import_module(f"campaigns.{settings.name}")
    journal = settings.output / f"{settings.name}.jsonl"
    journal.touch()
    wanted = range(settings.seed, settings.seed + settings.count)
    # A line without its end was being written when the last run was killed.
    lines = [line for line in journal.read_text().splitlines() if line.endswith("]") and not settings.again]
    outcomes = {seed: outcome for seed, outcome in map(json.loads, lines) if seed in wanted}
    left = [seed for seed in wanted if outcomes.get(seed, "not run") not in (None, SKIPPED)]
    batches = [left[start : start + campaign.BATCH] for start in range(0, len(left), campaign.BATCH)]
    with (
        ProcessPoolExecutor(settings.jobs) as pool,
        journal.open("a", buffering=1) as record,
        tqdm(desc=settings.name, total=len(wanted), initial=len(wanted) - len(left), mininterval=2) as bar,
    ):
        record.write("\n")
        for pairs in pool.map(partial(check_batch, settings.name, settings.timeout), batches):
            for seed, outcome in pairs:
                outcomes[seed] = outcome
                record.write(json.dumps([seed, outcome]) + "\n")
                if outcome not in (None, SKIPPED):
                    bar.write(f"seed {seed}: {outcome.strip().splitlines()[-1][:200]}")
            bar.update(len(pairs))
    failures = [seed for seed in wanted if outcomes[seed] not in (None, SKIPPED)]
    for seed in failures[: settings.shrink]:
        suffix, text, culprit = warmed_up(settings.name, settings.timeout).reduce(seed)
        path = settings.output / f"{settings.name}-{seed}{suffix}"
        path.write_text(text)
        print(f"{path}: {culprit}", flush=True)
    counts = Counter(outcomes.values())
    print(f"{counts[None]} passed, {counts[SKIPPED]} skipped, {len(failures)} failed; see {journal}")
    return len(failures) > 0


def main(words):
    settings = parse_arguments(words)
    settings.output.mkdir(parents=True, exist_ok=True)
    if not settings.background:
        return run(settings)
    log = settings.output / f"{settings.name}.log"
    command = [sys.executable, "-u", "-m", "campaigns", *[word for word in words if word != "--background"]]
    with log.open("w") as output:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    print(f"Follow it with 'tail -f {log}', and stop it with 'kill -- -{child.pid}'.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
