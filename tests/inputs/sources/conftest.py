import os
import shlex
import shutil
from pathlib import Path

import pytest

#: The real programs, which only the tests that ask for them see.
HIDDEN = {name: shutil.which(name) for name in ("dxc", "slangc")}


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


def bring_back(name, install):
    if HIDDEN[name] is None:
        pytest.skip(f"{name} is not on PATH")
    install(name, f'exec {shlex.quote(HIDDEN[name])} "$@"')


@pytest.fixture
def dxc(install):
    bring_back("dxc", install)


@pytest.fixture
def slangc(install):
    bring_back("slangc", install)


@pytest.fixture
def no_compilers(monkeypatch):
    hide(monkeypatch, "glsl*")
