"""The notices that a built game carries cover the libraries in the lock files."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPT, NOTICES = "host/tools/notices/generate.py", "host/tools/notices/third-party.txt"


def test_the_notices_list_every_library():
    is_fresh = subprocess.check_output([sys.executable, ROOT / SCRIPT]) == (ROOT / NOTICES).read_bytes()
    assert is_fresh, f"run `python3 {SCRIPT} > {NOTICES}`"
