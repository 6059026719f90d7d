"""Measure the last few commits and build asv's pages. Run: python asv_bench/dashboard.py [COUNT]

Other arguments go to `asv run`, such as `--bench Throughput`.
"""

import subprocess
import sys
from pathlib import Path

# The races' peers do not change with our commits, so they stay off the dashboard.
TRACKED = r"^(families|startup|scaling|gpu)\."


def asv(*arguments):
    subprocess.run([sys.executable, "-m", "asv", *arguments], cwd=Path(__file__).parent, check=True)


def main(count="3", *options):
    chosen = options if {"-b", "--bench"} & set(options) else ("--bench", TRACKED, *options)
    asv("machine", "--yes")
    asv("run", "--skip-existing-successful", *chosen, f"HEAD~{int(count)}..HEAD")
    asv("publish")
    print("Serve the pages with `asv preview`, in asv_bench.")


if __name__ == "__main__":
    main(*sys.argv[1:])
