"""The loop vectoriser. `loops.py` has the idea, and its one entry."""
