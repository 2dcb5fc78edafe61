import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from spvguard.report import FORMATS
from tests.platforms.marks import needs_any_name, needs_terminal
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, SPVGUARD, with_errors

ODD_NAME = "a&b<1>,%.spvasm"
ESCAPES = (
    GOOD.replace("%void =", 'OpName %7 "x\x1b[31m\n::error::\x07\u202e"\n%void =')
    .replace("OpReturn", "%7 = OpCopyObject %uint %one\n%sum = OpIAdd %uint %7 %one\nOpReturn")
    .replace("%main = ", "%float = OpTypeFloat 32\n%main = ")
    .replace("OpIAdd %uint", "OpFAdd %float")
)


def test_concise_is_one_compiler_line_for_each_diagnostic(project, cli):
    project({"m.spv": OFFSET, "t.spvasm": with_errors(5)})
    first, *rest = cli("check", "--format", "concise").out.splitlines()
    assert re.fullmatch(rf"m\.spv:1:1: error: .+ \[{OFFSET_VUID}\]", first)
    assert [line.split(" ")[0] for line in rest] == [f"t.spvasm:{n}:1:" for n in range(11, 16)]


def test_full_shows_assembly_with_a_caret(project, cli):
    project({"t.spvasm": BAD.replace("%sum0", "\t%sum0")})
    assert cli("check").out.splitlines()[1:4] == [
        "    11 |     %sum0 = OpFAdd %uint %one %one",
        "       |     ^",
        "       = in: function %main, entry point 'main'",
    ]


def test_full_shows_the_instruction_of_a_binary_and_the_help(project, cli):
    project({"m.spv": OFFSET})
    out = cli("check").out
    assert "= OpImageSampleImplicitLod %vec4_f32 " in out
    assert re.search(r"= help: .*maintenance8", out)


def test_full_folds_many_errors_of_one_rule(project, cli):
    project({"t.spv": with_errors(10)})
    out = cli("check").out
    assert out.count("[arithmetic-result]") == 3
    assert "7 more of this rule" in out
    assert "10 errors in 1 file" in out


def test_full_gives_the_same_help_once_in_a_row(project, cli):
    project({"t.spv": with_errors(3)})
    assert cli("check").out.count("= help: ") == 1


@needs_terminal
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_follows_the_terminal_and_no_color(project, no_color, coloured):
    project({"m.spv": BAD})
    ours, theirs = os.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([*SPVGUARD, "check"], stdout=theirs, env=env)
    # With the other end closed, reading fails instead of waiting if nothing was written.
    os.close(theirs)
    assert (b"31merror" in os.read(ours, 10_000)) == coloured
    os.close(ours)


@needs_any_name
@pytest.mark.parametrize("format", FORMATS)
def test_control_characters_stay_text(project, cli, format):
    config = 'profiles = ["\\u001b[31m"]\n[profile."\\u001b[31m"]\n'
    project({"\x1b]0;\n::warning::.spvasm": ESCAPES, "spvguard.toml": config})
    out = cli("check", "--format", format).out
    assert "31m" in out
    assert not set(out) & set("\x1b\x07\u202e")
    assert not re.search(r"(?m)^\s*::\w+::", out)


@needs_any_name
def test_github(project, cli):
    project({ODD_NAME: BAD})
    out = cli("check", "--format", "github").out
    head = "::error file=a&b<1>%2C%25.spvasm,line=11,col=1,title=arithmetic-result::"
    assert out.startswith(head + "a&b<1>,%25.spvasm:11:1: ")
    assert out.count("\n") == 1


@needs_any_name
def test_junit(project, cli):
    project({ODD_NAME: ESCAPES, "good.spv": GOOD})
    suite = ElementTree.fromstring(cli("check", "--format", "junit", ".", "gone.spv").out)[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    outcomes = {case.get("name"): [child.tag for child in case] for case in suite}
    assert outcomes == {ODD_NAME: ["failure"], "gone.spv": ["error"], "good.spv": []}


@needs_any_name
def test_sarif_has_what_github_needs(project, cli, monkeypatch):
    project({f"sub/{ODD_NAME}": with_errors(2), "sub/m.spv": OFFSET})
    monkeypatch.chdir("sub")
    code, out, _ = cli("check", "--format", "sarif", "--output", "out/report.sarif")
    [run] = json.loads(Path("out/report.sarif").read_text())["runs"]
    assert (code, out) == (1, "")
    rules = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == [OFFSET_VUID, "arithmetic-result"]
    assert all(
        r[key]["text"] for r in rules for key in ("shortDescription", "fullDescription", "help")
    )
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(unquote(p["artifactLocation"]["uri"]), p["region"]["startLine"]) for p in places] == [
        (f"sub/{ODD_NAME}", 11),
        (f"sub/{ODD_NAME}", 12),
        ("sub/m.spv", 1),
    ]
    assert places[2]["region"]["byteOffset"] > 0
    assert len({str(result["partialFingerprints"]) for result in run["results"]}) == 3
