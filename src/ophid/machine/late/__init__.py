"""Passes over allocated code, and the SSA form on the side that they work through."""
