from pathlib import Path

import pytest

from spvguard import report as formats
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.runs.discovery import discover
from spvguard.runs.runner import Run, check
from spvguard.runs.work.cache import Cache
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from tests.runs.pipelines.shaders import BY_NAME, pair
from tests.samples import BAD


def test_making_a_run_reads_nothing(project):
    project({"a.spv": BAD})
    checked = Project(Overrides())
    run = Run(checked, Scheduler(1))
    assert not list(checked.snapshot.dependencies)
    run.check(discover(checked, ["."]))
    assert run.report().exit_code == 1


@pytest.mark.parametrize("format", ["full", "github", "sarif"])
def test_the_working_directory_does_not_matter(
    project, tmp_path, tmp_path_factory, monkeypatch, format
):
    project({"a.spv": BAD, "spvguard.toml": BY_NAME, **pair(read=(1,))})

    def rendered():
        with paths.based_at(tmp_path):
            checked = Project(Overrides())
            jobs = discover(checked, ["a.spv", "s/../s/a.vert.spv"])
            scheduler = Scheduler(1, Cache(Path("cache")))
            return formats.render(check(checked, jobs, scheduler), format)

    inside = rendered()
    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
    assert rendered() == inside
    assert "s/a.frag.spv" in inside
    assert not list(elsewhere.iterdir())
