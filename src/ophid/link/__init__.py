"""Sections, symbols and relocations, as an ELF object or as executable memory. Private to ophid."""
