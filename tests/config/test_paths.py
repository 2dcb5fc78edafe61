"""A path means what it means to the system, and a table that can apply to nothing says so."""

import os

import pytest

from tests.platforms.marks import needs_links
from tests.samples import BAD, GOOD


@needs_links
def test_going_up_from_a_link_reads_the_file_that_the_system_would(project, cli):
    project({"a.spv": GOOD, "far/a.spv": BAD, "far/deep/notes.txt": ""})
    os.symlink("far/deep", "link")
    assert cli("check", "link/../a.spv").code == 1
    assert cli("check", "far/../a.spv").code == 0


@needs_links
def test_a_loop_of_links_is_named(project, cli):
    os.symlink("b.spv", "a.spv")
    os.symlink("a.spv", "b.spv")
    done = cli("check", "a.spv")
    assert (done.code, "its links form a loop" in done.out) == (2, True)


@pytest.mark.parametrize("folder", ["/mobile", "./mobile", "mobile/"])
def test_a_directory_table_starts_at_its_config_like_a_glob(project, cli, folder):
    config = f'[directory."{folder}"]\nignore = ["arithmetic-result"]'
    project({"spvguard.toml": config, "mobile/m.spv": BAD})
    assert cli("check").code == 0


@pytest.mark.parametrize("folder", ["../mobile", "Mobile2", "mobile/*"])
def test_a_directory_table_that_applies_to_nothing_is_pointed_out(project, cli, folder):
    project({"spvguard.toml": f'[directory."{folder}"]\nprofiles = []', "mobile/m.spv": GOOD})
    done = cli("check")
    assert f'[directory."{folder}"]' in done.out + done.err
