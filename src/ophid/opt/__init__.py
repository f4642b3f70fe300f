"""The optimiser, one pass to a file. Private to ophid."""
