"""What the JIT knows of CPython's memory, and the IR that reads and writes it."""
