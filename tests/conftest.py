"""Every test runs with the verifier and the allocation checker on, in this process and in its children."""

import os

import pytest

os.environ["OPHID_VERIFY"] = "1"
pytest.register_assert_rewrite("support")
