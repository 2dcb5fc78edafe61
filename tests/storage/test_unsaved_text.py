"""An editor's unsaved text is read, listed and tracked like a file."""

from pathlib import Path

import pytest

from spvguard.config.overrides import Overrides
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage.dependencies import CONTENT
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.watch.watcher import Watch
from tests.platforms.marks import needs_links
from tests.runs.pipelines.shaders import fragment, vertex
from tests.samples import BAD, GOOD


@pytest.fixture
def watch(project):
    project({"a.spvasm": GOOD, "b.spvasm": GOOD})
    watch = Watch(Overrides(), ["."])
    watch.refresh(Scheduler(1))
    return watch


def edit(watch, name, text):
    watch.snapshot.edit(Path.cwd() / name, text and text.encode())
    return watch.refresh(Scheduler(1))


def failures(update):
    return {file.path: bool(file.errors) for file in update.checked.files}


def test_it_is_a_recorded_read_and_is_listed(tmp_path):
    (tmp_path / "saved").touch()
    tree, path = WorkingTree(), tmp_path / "new" / "a.frag"
    tree.lay_over(path, b"text")
    with tree.recording() as reads:
        assert tree.read(path, 100) == b"text"
    assert (CONTENT, str(tree.real(path))) in reads
    assert tree.listing(tmp_path) == {"saved": False, "new": True}
    assert tree.listing(path.parent) == {"a.frag": False}
    assert not tree.changes().reads


def test_only_the_edited_file_is_checked_again(watch):
    assert failures(edit(watch, "a.spvasm", BAD)) == {"a.spvasm": True}
    assert edit(watch, "a.spvasm", BAD) is None
    assert edit(watch, "a.spvasm", None).fixed == ["a.spvasm"]


def test_the_disk_counts_again_once_the_text_is_dropped(watch, project):
    edit(watch, "a.spvasm", GOOD + "\n")
    project({"a.spvasm": BAD})
    assert watch.refresh(Scheduler(1)) is None
    assert failures(edit(watch, "a.spvasm", None)) == {"a.spvasm": True}


@pytest.mark.parametrize("name", ["c.spvasm", "new/deeper/c.spvasm"])
def test_a_file_that_is_not_on_disk_comes_and_goes(watch, name):
    assert failures(edit(watch, name, BAD)) == {name: True}
    assert edit(watch, name, GOOD).fixed == [name]
    assert edit(watch, name, None).gone == [name]


def test_an_unsaved_config_and_an_unsaved_stage_apply(watch):
    edit(watch, "v.spvasm", vertex(0))
    edit(watch, "f.spvasm", fragment(1))
    assert watch.report.exit_code == 0
    edit(watch, "spvguard.toml", '[[pipeline]]\nstages = ["v.spvasm", "f.spvasm"]')
    assert watch.report.exit_code == 1
    edit(watch, "v.spvasm", vertex(1))
    assert watch.report.exit_code == 0


@needs_links
def test_a_link_shows_the_text_of_its_target(watch):
    Path("link.spvasm").symlink_to("a.spvasm")
    watch.refresh(Scheduler(1))
    assert failures(edit(watch, "a.spvasm", BAD)) == {"a.spvasm": True, "link.spvasm": True}
