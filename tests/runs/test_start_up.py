"""A short run spends most of its time on imports, so it must load only what it uses."""

import subprocess
import sys

from tests.samples import GOOD

UNUSED = {
    "multiprocessing",
    "msgspec",
    "pathspec",
    "hashlib",
    "unicodedata",
    "spvguard.inputs.broken_files",
    "spvguard.inputs.loading",
    "spvguard.model.pipeline",
    "spvguard.model.sources",
    "spvguard.report.full",
    "spvguard.runs.baselines.baseline_entries",
    "spvguard.runs.file_task",
    "spvguard.runs.idle_spec_ids",
    "spvguard.workflows",
}


def test_one_valid_shader_with_a_plain_config(project):
    project({"spvguard.toml": 'target-env = "vulkan1.3"\nexclude = ["old/"]', "m.spv": GOOD})
    script = (
        "import sys; before = set(sys.modules); from spvguard.commands.main import main\n"
        "assert main(['check', '--no-cache', 'm.spv']) == 0; print(*sys.modules.keys() - before)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "spvguard.validation.validator" in modules
    assert UNUSED.isdisjoint(modules)
