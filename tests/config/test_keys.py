"""A key that the config accepts has an effect, wherever it may stand."""

import inspect
import re
from pathlib import Path

import pytest

from spvguard.config import schema
from spvguard.config.keys import KEYS
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.config.tables import TableFields
from spvguard.runs.discovery import discover
from tests.samples import GOOD, ROOT

VALUES = {
    "target-env": '"vulkan1.1"',
    "spirv-version": '"1.2"',
    "profiles": '["vulkan1.2"]',
    "assume": '["scalarBlockLayout"]',
    "options": '["scalar-block-layout"]',
    "universal-limits": "{ max-struct-members = 9 }",
    "layout": '"sdl3-gpu"',
    "subgroup-size": "32",
    "full-subgroups": "true",
    "include": '["*.shader"]',
    "exclude": '["m.spv"]',
    "ignore": '["arithmetic-result"]',
    "warn": '["arithmetic-result"]',
    "error": '["arithmetic-result"]',
    "per-file-ignores": '{ "m.spv" = ["arithmetic-result"] }',
}


def outcome():
    jobs = discover(Project(Overrides()), ["."], allow_empty=True)
    return [(Path(job.name).name, job.settings, job.policy) for job in jobs]


@pytest.mark.parametrize("table", ["", '[directory."a"]', '[files."a/*"]'])
@pytest.mark.parametrize("key", [key.name for key in KEYS])
def test_each_key_changes_the_jobs(project, table, key):
    project({"a/m.spv": GOOD, "a/n.shader": GOOD})
    without = outcome()
    project({"spvguard.toml": f"{table}\n{key} = {VALUES[key]}"})
    assert outcome() != without


def test_each_key_of_a_table_is_read():
    code = "".join(path.read_text("utf-8") for path in ROOT.glob("spvguard/config/*.py"))
    written = [table for table in TableFields.__subclasses__() if inspect.get_annotations(table)]
    declared = {key.name.replace("-", "_") for key in KEYS + schema.TOP_KEYS}
    fields = {name for table in written for name in table.__struct_fields__} - declared
    # The version is read before the conversion, since a newer config may not convert.
    unread = [name for name in fields - {"required_version"} if not re.search(rf"\.{name}\b", code)]
    assert unread == []


@pytest.mark.parametrize("page", ["config.example.toml", "docs/configuration.md"])
def test_each_key_is_shown(page):
    text = (ROOT / page).read_text("utf-8")
    keys = schema.CONFIG.__struct_encode_fields__
    assert [key for key in keys if not re.search(rf"(?m)(^|[`\[]|^# ){key}\b", text)] == []
