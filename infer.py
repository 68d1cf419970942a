"""The same as `coparse infer`. See `python infer.py --help`."""

from coparse.cli.main import main

if __name__ == "__main__":
    main("infer")
