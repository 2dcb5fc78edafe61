"""Where the file system takes a name in any letter case, the spelling on disk decides."""

import json
import os
import unicodedata
from pathlib import Path

import pytest

from spvguard.storage import paths
from tests.runs.pipelines.shaders import UNWRITTEN, fragment, vertex
from tests.samples import BAD, GOOD, OFFSET

BASELINE = Path("spvguard-baseline.json")


@pytest.fixture(autouse=True)
def any_case(project, monkeypatch):
    """On Linux, names are looked up as macOS would. On Windows the real file system is used."""
    if os.path.exists(".GIT"):
        return

    def lexists(path):
        folder, name = os.path.split(os.path.abspath(path))
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return paths.folded(name) in map(paths.folded, names)

    monkeypatch.setattr(os.path, "lexists", lexists)


@pytest.mark.parametrize("typed", ["Shaders", "shaders", "SHADERS/", "./shaders/../sHaders"])
def test_exclude_and_ignores_apply_however_the_folder_is_typed(project, check, typed):
    config = (
        'exclude = ["Shaders/Vendor/"]\n'
        '[per-file-ignores]\n"Shaders/Old.spv" = ["arithmetic-result"]'
    )
    project({"spvguard.toml": config, "Shaders/Vendor/m.spv": BAD, "Shaders/Old.spv": BAD})
    assert list(check(typed).names.values()) == [[]]
    assert check(f"{typed}/old.SPV").code == 0


def test_a_glob_is_matched_against_the_name_on_disk(project, check):
    """So that it gives the same verdict as on Linux."""
    project({"spvguard.toml": 'exclude = ["shaders/*.spv"]', "Shaders/m.spv": BAD})
    assert check("shaders").code == 1


def test_pruning_keeps_valid_entries(project, cli):
    project({"Shaders/Old.spv": BAD})
    assert cli("baseline").code == 0
    before = BASELINE.read_text()
    for arguments in (["--prune", "shaders"], ["shaders"], ["SHADERS/old.spv"]):
        assert cli("baseline", *arguments).code == 0
        assert BASELINE.read_text() == before
    assert cli("check", "shaders").code == 0


def test_the_working_directory_may_be_entered_in_any_case(project, check, monkeypatch):
    project({"spvguard.toml": 'exclude = ["Shaders/b.spv"]', "Shaders/a.spv": GOOD})
    project({"Shaders/b.spv": BAD})
    monkeypatch.chdir("shaders" if os.path.exists("shaders") else "Shaders")
    assert check().names == {"a.spv": []}


def test_a_file_typed_twice_is_checked_once(project, check):
    project({"Lit.spv": BAD})
    assert len(check("lit.spv", "LIT.SPV").files) == 1


def test_a_directory_table_may_be_typed_in_any_case(project, cli):
    config = '[directory."shaders/old"]\noptions = ["allow-offset-texture-operand"]'
    project({"spvguard.toml": config, "Shaders/Old/m.spv": OFFSET})
    code, out, _ = cli("check")
    assert (code, "no such folder" in out) == (0, False)


def test_the_stages_of_a_pipeline_may_be_typed_in_any_case(project, check):
    config = '[[pipeline]]\nstages = ["shaders/{name}.vert.spv", "shaders/{name}.frag.spv"]'
    project({"spvguard.toml": config})
    project({"Shaders/a.vert.spv": vertex(0), "Shaders/a.frag.spv": fragment(1)})
    assert check().names["Shaders/a.frag.spv"] == [UNWRITTEN]


def test_sarif_names_the_file_as_the_repository_does(project, cli):
    project({"Shaders/Lit.spv": BAD})
    [result] = json.loads(cli("check", "--format=sarif", "shaders").out)["runs"][0]["results"]
    location = result["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "Shaders/Lit.spv"


def test_the_spelling_of_a_path(project):
    project({"Été/Straße.spv": GOOD})
    paths.forget_spellings()
    here = paths.absolute(".")
    assert str(paths.absolute("éTÉ/straße.SPV")) == str(here / "Été/Straße.spv")
    assert str(paths.absolute("été/New/a.spv")) == str(here / "Été/New/a.spv")
    assert str(paths.absolute(str(here).swapcase())) == str(here)
    assert paths.folded(unicodedata.normalize("NFD", "É")) == "é"


def test_a_folder_that_is_renamed_gets_its_new_spelling(project, check):
    project({"spvguard.toml": 'exclude = ["OLD/b.spv"]', "Old/a.spv": GOOD, "Old/b.spv": BAD})
    assert check("old").code == 1
    os.rename("Old", "between")
    os.rename("between", "OLD")
    assert check("old").code == 0
