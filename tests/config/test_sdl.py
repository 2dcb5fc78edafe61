"""The Vulkan version that the layout `sdl3-gpu` brings."""

import pytest

from tests.samples import GOOD

SDL = 'layout = "sdl3-gpu"\n'


@pytest.mark.parametrize(
    ("config", "flags", "version", "code"),
    [
        (SDL, [], "1.0", 0),
        (SDL, [], "1.3", 1),
        (SDL, ["--target-env", "vulkan1.1"], "1.3", 0),
        (f'{SDL}target-env = "vulkan1.1"', [], "1.3", 0),
        (f'{SDL}profiles = ["vulkan1.1"]', [], "1.3", 0),
        (f'{SDL}[files."m.spvasm"]\ntarget-env = "vulkan1.1"', [], "1.3", 0),
        (f"{SDL}[layouts.sdl3-gpu]", [], "1.3", 0),
        (f'[[pipeline]]\nstages = ["m.spvasm"]\n{SDL}', [], "1.3", 1),
        (f'[[pipeline]]\nstages = ["{{path}}.spvasm#main"]\n{SDL}', [], "1.3", 1),
        (f'[[pipeline]]\nstages = ["{{name}}.spvasm"]\n{SDL}', [], "1.0", 0),
        (f'[[pipeline]]\nstages = ["other/{{name}}.spvasm"]\n{SDL}', [], "1.3", 0),
        (f'[[pipeline]]\nstages = ["m.spvasm"]\nprofiles = ["vulkan1.1"]\n{SDL}', [], "1.3", 0),
        (f'target-env = "vulkan1.1"\n[[pipeline]]\nstages = ["m.spvasm"]\n{SDL}', [], "1.3", 0),
    ],
)
def test_it_is_1_0_unless_another_is_stated(project, cli, config, flags, version, code):
    project({"spvguard.toml": config, "m.spvasm": f"; Version: {version}\n{GOOD}"})
    assert cli("check", *flags).code == code
