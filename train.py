"""The same as `coparse train`. See `python train.py --help`."""

from coparse.cli.main import main

if __name__ == "__main__":
    main("train")
