"""`make release`: records this version's public names, and with `--jobs`, a stored job of each kind."""

import argparse
import sys

import gigl_like
from tools.release import RELEASED, jobs, surface


def main() -> None:
    parser = argparse.ArgumentParser("release", description=__doc__)
    parser.add_argument("--jobs", action="store_true", help="for a new format, or a new kind of task or input")
    with_jobs, folder = parser.parse_args().jobs, RELEASED / gigl_like.__version__
    if folder.exists():
        sys.exit(f"{gigl_like.__version__} is released, and its record is never rewritten. Raise __version__.")
    folder.mkdir(parents=True)
    surface.save(folder / "surface.yaml")
    if with_jobs:
        jobs.store(folder)


if __name__ == "__main__":
    main()
