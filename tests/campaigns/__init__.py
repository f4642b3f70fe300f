"""Long runs of seeded random programs, each judged by something that is not ophid.

A campaign is a module with:

    BATCH            how many seeds one process checks
    check(seeds)     for each seed, None if it passed, SKIPPED, or words on how it failed
    reduce(seed)     for a seed that fails, the suffix and text of a small case, and the step to blame
    warm_up()        optional: work that every batch would otherwise repeat
"""

SKIPPED = "skipped"  # The judge gave no answer, so the program does not count.
