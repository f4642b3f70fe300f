"""The commands. Private to ophid."""
