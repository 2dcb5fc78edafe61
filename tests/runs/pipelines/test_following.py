"""The hook and the watcher follow partners; test_scenarios.py shows it for the builds."""

import os
import shutil

import pytest

from spvguard.config.overrides import Overrides
from spvguard.runs.work.scheduler import Scheduler
from spvguard.workflows.watch.watcher import Watch
from tests.repositories import commit_all, git
from tests.runs.pipelines.shaders import BY_NAME, MISSING, UNWRITTEN, faults, pair, vertex

VERTEX, FRAGMENT = "s/a.vert.spv", "s/a.frag.spv"


@pytest.fixture
def hook(project, cli):
    shutil.rmtree(".git")
    commit_all({"spvguard.toml": BY_NAME, **pair(), **pair("b")})
    return lambda *changed: faults(cli("hook", "--format", "json", *changed))


def test_the_hook_links_a_changed_stage(project, hook):
    assert hook(VERTEX) == {}
    project({VERTEX: vertex(1)})
    assert hook(VERTEX) == {FRAGMENT: [UNWRITTEN]}
    assert hook("s/b.vert.spv") == {}


def test_the_hook_links_an_excluded_stage(project, hook):
    project({"spvguard.toml": f'exclude = ["*.vert.spv"]\n{BY_NAME}', VERTEX: vertex(1)})
    assert hook(VERTEX) == {FRAGMENT: [UNWRITTEN]}


def test_the_hook_misses_a_deleted_stage(hook):
    git("rm", VERTEX)
    assert hook() == {FRAGMENT: [MISSING]}
    git("rm", FRAGMENT)
    assert hook() == {}


def test_the_hook_misses_a_stage_that_was_not_added(project, hook):
    project(pair("c"))
    git("add", "s/c.frag.spv")
    assert hook("s/c.frag.spv") == {"s/c.frag.spv": [MISSING]}
    project({".gitignore": "c.vert.spv"})
    assert hook("s/c.frag.spv") == {}


def test_the_watcher_follows_a_stage_that_changes_goes_and_returns(project):
    def refreshed():
        watch.refresh(Scheduler(1))
        return {
            file.path: [e.name for e in file.errors] for file in watch.report.files if file.errors
        }

    project({"spvguard.toml": BY_NAME, **pair()})
    watch = Watch(Overrides(), ["."])
    assert refreshed() == {}
    project({VERTEX: vertex(1, 2)})
    assert refreshed() == {FRAGMENT: [UNWRITTEN]}
    os.remove(VERTEX)
    assert refreshed() == {FRAGMENT: [MISSING]}
    project({VERTEX: vertex(0)})
    assert refreshed() == {}
