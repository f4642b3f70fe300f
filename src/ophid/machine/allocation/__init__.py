"""Register allocation. Its one entry is `allocator.allocate`, and `checker.check_allocation` judges it."""
