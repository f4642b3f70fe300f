"""This process's memory, as the kernel describes it."""

from pathlib import Path


def mappings():
    """The start, the end and the permissions (such as "r-xp") of each mapping."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, permissions = line.split()[:2]
        start, end = span.split("-")
        yield int(start, 16), int(end, 16), permissions


def permissions_at(address):
    return next((permissions for start, end, permissions in mappings() if start <= address < end), None)


def is_code(address):
    """Freed addresses are soon used again, but not for code."""
    return permissions_at(address) == "r-xp"
