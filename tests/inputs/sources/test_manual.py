"""Runs the examples of docs/sources.md."""

import shlex
import shutil

import pytest

from tests.manual import blocks
from tests.samples import ROOT


@pytest.fixture
def shaders(project):
    shutil.copytree(ROOT / "examples/from-source/shaders", "shaders")


@pytest.mark.parametrize("config", blocks("sources", "toml"))
def test_configs(shaders, project, check, config):
    project({"spvguard.toml": config})
    done = check()
    assert (done.code, done.names) == (0, {"shaders/lit.frag": [], "shaders/lit.vert": []})


def test_commands(shaders, cli):
    (block,) = blocks("sources", "console")
    for line in block.splitlines():
        assert cli(*shlex.split(line)[2:]).code == 0
