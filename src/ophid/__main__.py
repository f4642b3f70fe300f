"""`python -m ophid` is the `ophid` command."""

from ophid.cli.main import ophid

if __name__ == "__main__":
    ophid()
