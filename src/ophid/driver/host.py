"""What can be said of this machine without loading the compiler."""

from ophid import targets


def can_compile_for_host() -> bool:
    return targets.has_host_target()
