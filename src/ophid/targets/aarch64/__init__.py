"""AArch64 with the AAPCS64 calling convention. Private to ophid."""
