"""A project with each file that release 0.3 stores, as it wrote them. 0.3/ must never change."""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def released(project):
    shutil.copytree(Path(__file__).with_name("0.3"), ".", dirs_exist_ok=True)


def edit(name, old, new):
    Path(name).write_bytes(Path(name).read_bytes().replace(old.encode(), new.encode()))


def test_every_variant_is_checked_and_every_baseline_entry_holds(cli):
    done = cli("check")
    assert (done.code, "stale" in done.out) == (0, False)
    assert "Checked 14 modules: no errors, 3 known errors" in done.out


def test_the_baseline_hides_no_more_than_it_did(check):
    edit("modules/large.comp.spvasm", "20000", "20001")
    edit("include/fog.h", "0.25", "0.5")
    failing = {path for path, names in check().names.items() if names}
    assert failing == {"modules/large.comp.spvasm", "synced/broken.comp"}


def test_the_view_type_of_a_binding_still_counts(check):
    edit("modules/lit.frag.spvasm", " 2D ", " Cube ")
    assert "VUID-vkCmdDraw-viewType-07752" in check().names["modules/lit.frag.spvasm"]


def test_the_saved_inspection_still_describes_its_modules(cli):
    def changes():
        modules = json.loads(cli("diff", "inspection.json", "--format", "json").out)["modules"]
        return [change["message"] for module in modules for change in module["changes"]]

    assert changes() == []
    edit("modules/lit.frag.spvasm", "Binding 0", "Binding 2")
    assert changes() == ["`shadow` moved from binding 0 to 2"]
