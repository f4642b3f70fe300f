"""The facts and rules of each CPU. Private to ophid."""
