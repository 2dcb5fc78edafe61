"""Prints the path of a spvguard program for this copy of the source; CMake and Meson run it.

That is the one on PATH if it has the same version. Else pip installs this copy into the virtual
environment that the argument names.
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PARTS = ("pyproject.toml", "README.md", "LICENSE", "spvguard/**/*.py", "integrations/*/spvguard*")


def on_path() -> Path | None:
    version = runpy.run_path(str(ROOT / "spvguard/version.py"))["__version__"]
    if program := shutil.which("spvguard"):
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        if said.split()[:2] == ["spvguard", version]:
            return Path(program)
    return None


def installed_in(home: Path) -> Path:
    scripts, suffix = (home / "Scripts", ".exe") if os.name == "nt" else (home / "bin", "")
    sources = sorted(path for pattern in PARTS for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()
    mark = home / f"installed-{digest[:16]}"
    if not mark.exists():
        venv.create(home, clear=True, with_pip=True, symlinks=os.name != "nt")
        # pip would leave its build files in the source.
        with tempfile.TemporaryDirectory() as scratch:
            for path in sources:
                copy = scratch / path.relative_to(ROOT)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
            pip = [str(scripts / "python"), "-I", "-m", "pip", "--disable-pip-version-check"]
            if subprocess.call([*pip, "install", "-q", scratch], stdout=sys.stderr):
                sys.exit(f"pip could not install spvguard into {home}; put spvguard on PATH")
        mark.touch()
    return scripts / f"spvguard{suffix}"


if __name__ == "__main__":
    print((on_path() or installed_in(Path(sys.argv[1]))).absolute().as_posix())
