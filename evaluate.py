"""The same as `coparse evaluate`. See `python evaluate.py --help`."""

from coparse.cli.main import main

if __name__ == "__main__":
    main("evaluate")
