from pathlib import Path

import pytest

from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.model.diagnostic import ConfigChange
from spvguard.workflows.server.config_edits import edit_for

TABLE = '[profile.p]\napi-version = "1.1"\n'
CHANGES = [
    ConfigChange("p", {"features": ["shaderInt16"], "limits": {"maxPushConstantsSize": 144}}),
    ConfigChange(None, {"assume": ["shaderInt16"]}),
]


@pytest.mark.parametrize("change", CHANGES, ids=["profile", "files"])
@pytest.mark.parametrize(
    "config",
    [
        'profile.p.api-version = "1.1"\nfiles."*.x".ignore = []\n',
        'profile = { p = { api-version = "1.1" } }',
        f'{TABLE}\n# About x.\n[files."x"]\n[profile.p.limits]\nmaxBoundDescriptorSets = 5\n',
        f'{TABLE}\n# About x.\n[[source]]\nfiles = ["x"]',
        '[profile.p]\nextends = ["VP_KHR_roadmap_2022"]\ndisable = ["shaderInt16"]\n',
    ],
)
def test_a_change_takes_effect_however_the_config_is_written(project, config, change):
    def job():
        return Project(Overrides()).job("a", Path("s/a [1].frag").absolute())

    project({"spvguard.toml": f'profiles = ["p"]\n{config}'})
    assert "shaderInt16" not in job().settings.profiles[0].features
    edit = edit_for(Project(Overrides()), job(), [None], change)
    project({"spvguard.toml": edit.after})
    assert "shaderInt16" in job().settings.profiles[0].features
    assert ("# About x.\n[" in edit.after) == ("# About x." in config)
