"""The one place that holds ophid's version."""

VERSION = "0.1.0"
