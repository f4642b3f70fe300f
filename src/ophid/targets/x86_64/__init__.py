"""x86-64 with the System V calling convention. Private to ophid."""
