import io
import json
import os
import subprocess
import sys

import pytest

import spvguard
from spvguard.engine import registry, runner
from spvguard.spirv.enums import Op
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, SPVGUARD, binary, with_errors


def test_version_names_the_build_under_test(cli):
    build = " (compiled)" if "SPVGUARD_EXPECT_COMPILED" in os.environ else ""
    done = subprocess.run([*SPVGUARD, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == cli("--version").out == f"spvguard {spvguard.__version__}{build}\n"


def test_the_json_report(project, check):
    project({"b/bad.spvasm": BAD, "a.spv": GOOD})
    run = check()
    report = json.loads(run.out)
    found = report["files"][1]["diagnostics"][0]
    assert run.code == 1
    assert "OpFAdd" in found.pop("message")
    assert found == {
        "rule": "arithmetic-result", "vuid": None, "severity": "error", "help": None,
        "target_env": "vulkan1.4", "profiles": [], "entry_point": "main", "specialization": None,
        "instruction": 11, "byte_offset": 164, "line": 11, "column": 1, "source": None,
        "related": [], "module": None, "cause": None, "amount": None,
        "specialization_label": None,
    }  # fmt: skip
    assert report == {
        "version": 1,
        "files": [
            {"path": "a.spv", "status": "checked", "diagnostics": []},
            {"path": "b/bad.spvasm", "status": "checked", "diagnostics": [found]},
        ],
    }


def test_auto_is_universal_for_kernels_and_the_summary_says_so(project, cli, check):
    kernel = (
        BAD.replace("Shader", "Kernel").replace("GLSL450", "OpenCL").replace("GLCompute", "Kernel")
    )
    project({"k.spv": kernel})
    assert {diagnostic["target_env"] for diagnostic in check().files["k.spv"]} == {"spv1.6"}
    assert "auto" in cli("check").out
    assert "auto" not in cli("check", "--target-env", "spv1.6").out


def test_assembly_takes_its_version_from_the_flag_then_the_comment_then_the_target(project, check):
    project({"plain.spvasm": GOOD, "new.spvasm": "; SPIR-V\n; Version: 1.5\n" + GOOD})
    old = ["--target-env", "vulkan1.1"]
    assert check(*old, "plain.spvasm").code == 0
    assert check(*old, "new.spvasm").code == 1
    assert check(*old, "--spirv-version", "1.3", "new.spvasm").code == 0


@pytest.mark.parametrize("data", [binary(BAD), BAD.encode()], ids=["binary", "text"])
def test_standard_input(check, monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert check("-").names == {"-": ["arithmetic-result"]}


def test_lists_repeats_and_names_like_options(project, check):
    project({"a b.spv": GOOD, "-x.spv": GOOD, "c.spv": GOOD, "list": "\ufeffa b.spv\r\n\r\nc.spv"})
    run = check("@list", "--no-cache", "./c.spv", "--", "-x.spv")
    assert list(run.files) == ["-x.spv", "a b.spv", "c.spv"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check"], "no modules"),
        (["check", "@empty"], "empty"),
        (["check", "@missing"], "missing: there is no such file"),
        (["chek"], "'check'"),
        (["check", "--scalar-layout"], "'--scalar-block-layout'"),
        (["check", "--target-env", "vulkan13"], "'vulkan1.3'"),
        (["check", "--ignore", "VUID-RuntimeSpirv-Ofset-10213"], OFFSET_VUID),
        (["check", "--max-id-bound", "-1"], "max-id-bound"),
        (["check", "--image-descriptor-layout", "32"], "SIZE:ALIGN"),
        (["check", "--config", "missing.toml"], "missing.toml"),
        (["check", "--allow-empty", "--shard", "3/2"], "K/N"),
        (["check", "--allow-empty", "--jobs", "0"], "--jobs"),
    ],
)
def test_bad_usage_is_exit_2_with_the_cause(project, cli, arguments, words):
    project({"empty": ""})
    code, out, err = cli(*arguments)
    assert (code, out) == (2, "")
    assert words in err


def test_an_empty_folder_can_be_allowed(check):
    run = check("--allow-empty")
    assert (run.code, run.files) == (0, {})


@pytest.mark.parametrize(
    "name", [OFFSET_VUID, OFFSET_VUID.lower(), "10213", "4663", "VUID-StandaloneSpirv-Offset-04663"]
)
def test_ignore_by_any_name_and_the_summary_counts_it(project, cli, name):
    project({"m.spv": OFFSET})
    code, out, _ = cli("check", "--ignore", name)
    assert code == 0
    assert "1 finding muted" in out


def test_warn_error_and_per_file_ignores(project, check):
    project({f"{folder}/m.spv": BAD for folder in ("warned", "muted", "strict")})
    project(
        {
            "spvguard.toml": 'warn = ["arithmetic-result"]\n'
            '[per-file-ignores]\n"muted/" = ["arithmetic-result"]\n'
            '[directory.strict]\nerror = ["arithmetic-result"]'
        }
    )
    severities = {path: [d["severity"] for d in found] for path, found in check().files.items()}
    assert severities == {"muted/m.spv": [], "strict/m.spv": ["error"], "warned/m.spv": ["warning"]}
    assert check("warned").code == 0
    assert check("warned", "--error-on-warning").code == 1


def test_shards_are_complete_and_other_files_do_not_move_a_module(project, check):
    project({f"{n}.spv": GOOD for n in range(20)})
    shards = [set(check("--shard", f"{k}/3").files) for k in (1, 2, 3)]
    assert all(shards)
    assert sorted(name for shard in shards for name in shard) == list(check().files)
    project({"0a.spv": GOOD})
    assert set(check("--shard", "2/3").files) - {"0a.spv"} == shards[1]


def test_a_check_that_raises_is_exit_2_and_the_others_still_run(
    project, check, monkeypatch, request
):
    # A compiled class cannot be patched, so the faulty check joins the list that the engine reads.
    checks = registry.checks_of(("core", "extensions", "vulkan", "hazards"))[Op.Return]
    checks.append(lambda cx, inst: 1 / 0)
    request.addfinalizer(checks.pop)
    monkeypatch.setattr(runner, "reraise", False)
    project({"m.spv": with_errors(1)})
    run = check("--ignore", "internal-error")
    assert (run.code, run.names) == (2, {"m.spv": ["arithmetic-result", "internal-error"]})
