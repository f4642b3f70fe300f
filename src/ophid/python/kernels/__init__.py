"""Native routines for containers, written in the IR. None of them runs Python code."""
