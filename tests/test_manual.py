"""Runs the commands and the examples of the manual."""

import json
import re
import shlex

import pytest

from spvguard.commands import check, spirv_val
from spvguard.commands.dispatch import COMMANDS, Parser
from spvguard.engine.catalog import all_rules
from tests.manual import blocks, text_of
from tests.samples import BAD, GOOD, ROOT, compile_glsl

#: The other pages have tests of their own, which build the projects that they describe.
PAGES = "getting-started configuration command-line reports baselines ci input"
SHADER = "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1); }\n"


def every(language):
    return [
        pytest.param(block, id=f"{page}-{number}")
        for page in PAGES.split()
        for number, block in enumerate(blocks(page, language))
    ]


@pytest.fixture
def shaders(project):
    project(
        {"shaders/lit.frag": SHADER, "shaders/mobile/a.spv": GOOD, "shaders/legacy/a.spv": GOOD}
    )
    compile_glsl("shaders/lit.frag", "shaders/lit.frag.spv")


@pytest.mark.parametrize("block", every("console"))
def test_commands(shaders, cli, block):
    for line in block.splitlines():
        _, program, *arguments = shlex.split(line)
        code = spirv_val.main(arguments) if program == "spvguard-val" else cli(*arguments).code
        assert code == 0, line


@pytest.mark.parametrize("block", every("toml"))
def test_configs(shaders, project, cli, block):
    project({"spvguard.toml": block})
    assert cli("check").code == 0


def test_the_readme_leads_from_a_build_to_a_check(project, cli):
    ninja = "rule glslc\n  command = glslc -DRED=1 $in -o $out\nbuild a.spv: glslc ../a.frag\n"
    project({"a.frag": SHADER.replace("(1)", "(RED)"), "build/build.ninja": ninja})
    lines = re.findall(r"(?m)^spvguard ([a-z ]+?) *(?:#.*)?$", blocks("../README", "sh")[0])
    runs = [cli(*line.split()) for line in lines]
    assert [run.code for run in runs] == [0, 0, 0]
    assert "Checked 1 module: no errors" in runs[-1].out


def test_the_json_example_has_the_keys_of_a_report(project, check):
    project({"m.spv": BAD})
    [example] = json.loads(blocks("reports", "json")[0])["files"][0]["diagnostics"]
    assert example.keys() == check().files["m.spv"][0].keys()


def test_the_baseline_example_loads_and_names_a_rule(shaders, project, cli):
    [example] = blocks("baselines", "json")
    project({"spvguard-baseline.json": example})
    [entry] = json.loads(example)["errors"]
    assert cli("check").code == 0
    assert (entry["rule"], entry["vuid"]) in {(rule.id, rule.vuid) for rule in all_rules()}


def test_every_command_and_option_is_listed():
    parser = Parser("check", "")
    check.add_arguments(parser)
    options = [
        max(action.option_strings, key=len)
        for action in parser._actions[1:]
        if action.option_strings
    ]
    wanted = [*(f"`spvguard {name}" for name in COMMANDS), *(f"`{option}" for option in options)]
    assert [term for term in wanted if term not in text_of("command-line")] == []


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
