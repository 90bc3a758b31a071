"""Virtual environments for the programs whose requirements clash with this project's."""

import hashlib
import subprocess
import sys
from pathlib import Path


def separate_environment(*requirements):
    """Its folder of programs. It is made once, inside the environment that is running."""
    folder = Path(sys.prefix, "others", hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:12])
    if not (folder / "complete").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", folder, *requirements], check=True)
        (folder / "complete").touch()
    return folder / "bin"
