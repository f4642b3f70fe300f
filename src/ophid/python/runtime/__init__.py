"""Getting into and out of compiled code, and deciding when to compile."""
