"""The command line of tools/reproduce."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import lecun
import masci
from lab import Lab

EXPERIMENTS: dict[str, Callable[[Lab], None]] = {
    "figure-1": masci.figure_1,
    "figure-2": masci.figure_2,
    "table-1": masci.table_1,
    "table-2": masci.table_2,
    "unrolled": masci.unrolled,
    "lenet5": lecun.plain,
    "distortions": lecun.distortions,
    "rejection": lecun.rejection,
    "collapse": lecun.collapse,
}
RESULTS = Path(__file__).resolve().parents[2] / "build-papers"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/reproduce",
        description="Runs an experiment of Masci et al. 2011 or LeCun et al. 1998.\n"
        "Finished runs are kept, so the same call goes on where it was stopped.",
        epilog="experiments:\n"
        + "\n".join(f"  {name:12} {run.__doc__}" for name, run in EXPERIMENTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("experiment", metavar="EXPERIMENT", choices=EXPERIMENTS)
    parser.add_argument("data", metavar="DATA", type=Path, help="a folder with two splits")
    parser.add_argument("--out", type=Path, help="where results go (default: under build-papers)")
    parser.add_argument("--labels", type=int, choices=masci.LABELS, help="one column of a table")
    parser.add_argument("--threads", type=int, metavar="N")
    parser.add_argument("--tiny", action="store_true", help="a few steps, to see that all runs")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folder: Path = arguments.out or RESULTS / "results" / arguments.data.resolve().name
    if arguments.tiny:
        folder /= "tiny"
    convae = os.environ.get("CONVAE", "convae")
    lab = Lab(convae, arguments.data, folder, arguments.tiny, arguments.threads, arguments.labels)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        EXPERIMENTS[arguments.experiment](lab)
    except OSError as error:
        sys.exit(f"reproduce: {error}")
    except (subprocess.CalledProcessError, KeyboardInterrupt):
        sys.exit(f"reproduce: stopped; the finished runs are kept in {folder}")


if __name__ == "__main__":
    main()
