"""Follows docs/devices.md from top to bottom."""

import re
import shlex

from tests.manual import blocks, text_of


def without_numbers(output):
    """Ids and the numbers of instructions depend on the compiler's version."""
    return re.sub(r" *[#%]\d+", "", output)


def test_each_command_prints_what_the_page_shows(project, cli):
    sources = blocks("devices", "glsl")
    project(dict(zip(["shaders/pick.frag", "shaders/blur.comp"], sources, strict=True)))
    config, codes = "", []
    for language, block in re.findall(r"(?ms)^```(toml|console)\n(.*?)^```", text_of("devices")):
        if language == "toml":
            config += block
            project({"spvguard.toml": config})
        else:
            command, _, shown = block.partition("\n")
            run = cli(*shlex.split(command)[2:])
            assert without_numbers(run.out) == without_numbers(shown), command
            codes.append(run.code)
    assert codes == [1, 1, 0, 0]


def test_the_config_of_the_reference_loads(project, cli):
    project({"spvguard.toml": blocks("profiles", "toml")[0]})
    assert "meshShader" in cli("profiles", "desktop").out
