"""What can be said of this machine without loading the compiler."""

from ophid.targets import has_host_target


def can_compile_for_host() -> bool:
    return has_host_target()
