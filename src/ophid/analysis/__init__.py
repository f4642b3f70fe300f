"""Facts about a function. An analysis never edits the code. Private to ophid."""
