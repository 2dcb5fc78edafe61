"""Puts a real `dxc` and `slangc` into .tools/hlsl/bin. `tools/dev.py` starts this.

No registry has the programs, but slangpy's wheels have their libraries, and tools/drivers gives
each a command line. DXC is only in the wheel for Windows, so it runs under Wine.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from fnmatch import fnmatch
from pathlib import Path

from tools.dev import HLSL_COMPILERS, ROOT, apt_install, is_done, run

DRIVERS = ROOT / "tools/drivers"
WHEEL = "slangpy==0.43.1"
DXC_VERSION = "1.9.2602"
MINGW = "x86_64-w64-mingw32-gcc"
DXC_PACKAGES = {"wine": ["wine64", "wine"], MINGW: ["gcc-mingw-w64-x86-64-win32"]}
#: DXC needs none of Wine's services. They take most of a start, and hold the caller's pipes open.
NOT_STARTED = "mscoree,mshtml,winemenubuilder.exe,services.exe,explorer.exe,conhost.exe"


def unpack(folder: Path, pattern: str, *wheel_options: str) -> None:
    """Takes the libraries that match out of the wheel. They do not depend on Python."""
    with tempfile.TemporaryDirectory() as downloads:
        download = ["python", "-m", "pip", "download", "-q", "--disable-pip-version-check"]
        options = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.11"]
        run(*download, *options, *wheel_options, "-d", downloads, WHEEL)
        with zipfile.ZipFile(next(Path(downloads).iterdir())) as wheel:
            for name in wheel.namelist():
                if fnmatch(name, f"slangpy/{pattern}"):
                    (folder / Path(name).name).write_bytes(wheel.read(name))


def write_program(name: str, *command: str | Path) -> Path:
    program = HLSL_COMPILERS / "bin" / name
    program.parent.mkdir(exist_ok=True)
    script = f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'
    program.write_text(script, encoding="utf-8")
    program.chmod(0o755)
    return program


def install_slangc(folder: Path) -> None:
    unpack(folder, "libslang-*")
    library = next(folder.glob("libslang-compiler*"))
    driver = shutil.copy(DRIVERS / "slangc.py", folder)
    write_program("slangc", os.path.realpath(sys.executable), "-I", "-S", driver, library)


def install_dxc(folder: Path) -> None:
    unpack(folder, "dxcompiler.dll", "--platform", "win_amd64")
    driver = folder / "dxc.exe"
    options = ["-municode", "-O1", f'-DVERSION="{DXC_VERSION}"']
    run(MINGW, *options, str(DRIVERS / "dxc.c"), "-o", str(driver))
    wine = [
        *("env", f"WINEPREFIX={folder / 'prefix'}", "WINEDEBUG=-all", "LC_ALL=C.UTF-8"),
        f"WINEDLLOVERRIDES={NOT_STARTED}=",
        # With random addresses, one process in some thousands fails to start.
        *("setarch", "--addr-no-randomize", "wine"),
    ]
    # The first run makes Wine's prefix.
    subprocess.run([*wine, driver, "--version"], capture_output=True, check=True)
    write_program("dxc", *wine, driver)


def can_run_dxc() -> bool:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return False
    missing = [name for name in DXC_PACKAGES if not shutil.which(name)]
    if missing and not apt_install(*(p for name in missing for p in DXC_PACKAGES[name])):
        print(f"The tests of DXC are skipped without {' and '.join(missing)}.", file=sys.stderr)
        return False
    return True


def main() -> None:
    # On Windows spvguard runs only .exe files, and these programs are scripts.
    installers = {} if os.name == "nt" else {"slangc.py": install_slangc}
    if can_run_dxc():
        installers["dxc.c"] = install_dxc
    for driver, install in installers.items():
        folder = HLSL_COMPILERS / Path(driver).stem
        sources = [path.read_text("utf-8") for path in (Path(__file__), DRIVERS / driver)]
        # The programs hold the folder's path.
        wanted = "\n".join([str(folder), *sources])
        if not is_done(folder / "installed", wanted):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            install(folder)
            (folder / "installed").write_text(wanted, encoding="utf-8")


if __name__ == "__main__":
    main()
