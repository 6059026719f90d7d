import subprocess
import sys
from pathlib import Path

from numbadist._math import tables


def test_the_committed_tables_are_what_their_script_writes():
    scripts = Path(__file__).parents[1] / "scripts"
    command = [
        sys.executable,
        "-X",
        "utf8",
        "-c",
        "import make_tables; print(make_tables.render(), end='')",
    ]
    written = subprocess.run(command, cwd=scripts, capture_output=True, check=True).stdout.decode()
    assert written.splitlines() == Path(tables.__file__).read_text("utf-8").splitlines()
