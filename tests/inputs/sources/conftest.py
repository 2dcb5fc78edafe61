import os
import shlex
import sys
from pathlib import Path

import pytest


def hide(monkeypatch, *patterns):
    """Takes the folders that hold such programs off PATH."""
    folders = [
        folder
        for folder in os.get_exec_path()
        if not any(list(Path(folder).glob(pattern)) for pattern in patterns)
    ]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.delenv("VULKAN_SDK", raising=False)


@pytest.fixture(autouse=True)
def without_the_sdk(monkeypatch):
    """Its further compilers would change which one a source gets."""
    hide(monkeypatch, "dxc", "dxc.exe", "slangc*")


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Call it with a name and a shell script to put that program first on PATH."""
    folder = tmp_path_factory.mktemp("programs")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        if os.name == "nt":
            pytest.skip("spvguard runs only .exe files on Windows")
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return write


@pytest.fixture
def slangc(install):
    if sys.version_info >= (3, 15):
        pytest.skip("slangpy has no wheel for this Python")
    stand_in = Path(__file__).with_name("slangc.py")
    install("slangc", f'exec {shlex.join([sys.executable, str(stand_in)])} "$@"')


@pytest.fixture
def no_compilers(monkeypatch):
    hide(monkeypatch, "glsl*")
