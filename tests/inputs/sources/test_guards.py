"""What is never cached, never run, never quoted and never left behind."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from spvguard.inputs.sources import headers
from spvguard.inputs.sources.output_checks import outline_of
from spvguard.storage.working_tree import WorkingTree
from tests.inputs.sources.shaders import (
    HLSL,
    TINT,
    compiled,
    fragment,
    including,
    module_of,
    parts_of,
    table,
)
from tests.platforms.marks import needs_links, needs_shell
from tests.repositories import commit_all, git


@pytest.fixture
def glslc():
    return shlex.quote(shutil.which("glslc"))


def test_every_cut_of_a_module_is_noticed(project):
    project({"a.frag": fragment(TINT, "tint()")})
    module = module_of("a.frag")
    assert outline_of(module) == (True, True)
    assert not any(all(outline_of(module[:length])) for length in range(len(module)))


@pytest.mark.parametrize(
    "fault",
    [
        'for f in *.spv; do head -c 512 "$f" > cut; mv cut "$f"; done',
        "rm *.spv; echo 'glslc: error: error writing to output file: module.spv' >&2; exit 1",
    ],
)
def test_a_full_disk_is_no_verdict(project, check, install, glslc, fault):
    project({"spvguard.toml": table("*.frag"), "a.frag": fragment(), "full": ""})
    install("glslc", f'{glslc} "$@" || exit\nif [ -e {Path.cwd()}/full ]; then {fault}; fi')
    assert check().names == {"a.frag": ["unreadable"]}
    os.remove("full")
    assert check().code == 0


@pytest.mark.parametrize("inner", ["{path}", '"$(dirname "$0")/inner"', "inner", '"$INNER"'])
def test_a_compiler_that_changes_behind_a_wrapper(
    project, check, install, glslc, monkeypatch, inner
):
    project({"spvguard.toml": table("*.frag"), "a.frag": fragment(colour="vec4(N)")})
    path = install("inner", f'exec {glslc} -DN=1 "$@"')
    monkeypatch.setenv("INNER", str(path))
    install("glslc", f'exec {inner.format(path=path)} "$@"')
    assert check().code == 0
    install("inner", f'exec {glslc} -DM=1 "$@"')
    assert check().code == 1


@pytest.mark.parametrize(
    "options", ["$(cat {path})", '$(cat "$(dirname "$0")/flags")', "$(xargs < {path})"]
)
def test_a_wrapper_that_reads_its_options_from_a_file(project, check, install, glslc, options):
    project({"spvguard.toml": table("*.frag"), "a.frag": fragment(colour="vec4(N)")})
    flags = install("glslc", "").with_name("flags")
    install("glslc", f'exec {glslc} {options.format(path=flags)} "$@"')
    flags.write_text("-DN=1")
    assert check().code == 0
    flags.write_text("-DM=1")
    assert check().code == 1


def test_a_shim_is_asked_for_its_version(project, check, install, glslc, tmp_path_factory):
    project({"spvguard.toml": table("*.frag"), "a.frag": fragment(colour="vec4(N)")})
    chosen = tmp_path_factory.mktemp("manager") / "chosen"
    install("glslc", f'[ "$1" = --version ] && exec tail {chosen}\nexec $(tail {chosen}) "$@"')
    chosen.write_text(f"{glslc} -DN=1")
    assert check().code == 0
    chosen.write_text(f"{glslc} -DM=1")
    assert check().code == 1


@needs_shell
@pytest.mark.parametrize(
    ("marks", "folder"),
    [([], "."), ([".git/HEAD", "engine/.git"], "engine"), ([".hg/x"], "engine"), ([], "engine")],
)
def test_no_compiler_of_an_enclosing_checkout_runs(project, check, monkeypatch, marks, folder):
    top = Path.cwd()
    shutil.rmtree(".git", ignore_errors=True)
    Path("spvguard.toml").unlink(missing_ok=True)
    project(dict.fromkeys(marks, "") | {".venv/bin/glslc": f"#!/bin/sh\ntouch {top}/ran\n"})
    project(
        {"engine/spvguard.toml": "root = true\n" + table("*.frag"), "engine/a.frag": fragment()}
    )
    Path(".venv/bin/glslc").chmod(0o755)
    monkeypatch.setenv("PATH", str(top / ".venv/bin"), prepend=os.pathsep)
    monkeypatch.chdir(folder)
    assert check().code == 0 and not (top / "ran").exists()


@needs_shell
def test_nor_does_one_beside_a_download_whose_top_nothing_marks(project, check, monkeypatch, glslc):
    top = Path.cwd()
    shutil.rmtree(".git")
    script = f'#!/bin/sh\necho > {top}/ran\nexec {glslc} "$@"\n'
    project({"game/tools/bin/glslc": script, "game/engine/a.frag": fragment()})
    Path("game/tools/bin/glslc").chmod(0o755)
    Path("game").chmod(0o755)
    monkeypatch.setenv("PATH", str(top / "game/tools/bin"))
    monkeypatch.chdir("game/engine")
    done = check("a.frag")
    assert (done.code, "git init" in done.err, (top / "ran").exists()) == (2, True, False)
    with monkeypatch.context() as patch:
        patch.setenv("VULKAN_SDK", str(top / "game/tools"))
        assert check("a.frag").code == 0
    for mark in map(Path, ("README", ".p4config", ".plastic")):
        mark.touch()
        assert check("a.frag").code == 0
        mark.unlink()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        *(("check", ending) for ending in ("SIGTERM", "SIGHUP", "SIGINT", "timeout")),
        ("hook", "SIGTERM"),
        ("diff HEAD", "SIGTERM"),
    ],
)
def test_nothing_is_left_behind(project, install, glslc, tmp_path_factory, arguments, ending):
    scratch, pids = tmp_path_factory.mktemp("scratch"), Path("pids").absolute()
    timeout = "timeout = 0.5" if ending == "timeout" else ""
    commit_all({"spvguard.toml": table("*.frag", timeout), "a.frag": fragment(), "pids": ""})
    project({"a.frag": fragment(TINT)})
    git("add", "a.frag")
    install("glslc", f'sleep 100 &\necho $$ $! >> {pids}\nwait\nexec {glslc} "$@"')
    command = [sys.executable, "-m", "spvguard", *arguments.split()]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: [
            signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as process:
        wait_until(pids.read_text)
        if ending != "timeout":
            process.send_signal(getattr(signal, ending))
        assert process.wait(30) == {"SIGTERM": -15, "SIGHUP": -1, "SIGINT": 130}.get(ending, 2)
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    assert list(scratch.iterdir()) == []


@needs_links
@pytest.mark.parametrize("name", ["a.frag", "a.spvasm"])
def test_a_link_gets_no_line_of_another_file_quoted(project, cli, name):
    project({"credentials": "user:me password hunter2\n"})
    Path(name).symlink_to("credentials")
    done = cli("check", name)
    assert done.code == 1 and "password hunter2" not in done.out


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
def test_a_leading_slash_is_looked_up_in_the_include_folders(project, compiler):
    project({"s/a.frag": including("/lib/t.h"), "inc/lib/t.h": TINT})
    assert module_of("s/a.frag", compiler=compiler, include_dirs=(Path("inc").absolute(),))


@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_an_absolute_include_gets_the_snapshots_text(project, request, compiler):
    request.getfixturevalue(compiler)
    header, snapshot = Path("lib/n.h").absolute(), WorkingTree()
    text = f'#include "{header.as_posix()}"\n' + HLSL.replace("return 1", "return N")
    project({"s/a.hlsl": text, "lib/n.h": "#define N 1\n"})
    snapshot.lay_over(header, b"#error unsaved\n")
    options = {"compiler": compiler, "entry_points": {"ps": "fragment"}}
    (part,) = parts_of("s/a.hlsl", snapshot=snapshot, **options)
    (error,) = part.run().diagnostics
    assert "unsaved" in error.message and error.source.path == "lib/n.h"
    # A header that the snapshot lacked must not be found on disk either.
    header.unlink()
    (part,) = parts_of("s/a.hlsl", **options)
    header.write_text("#define N 1\n")
    (error,) = part.run().diagnostics
    assert "lib/n.h" in error.message and "spvguard-absent" not in error.message


STRINGIFY = "#define TEXT(x) #x\n#define NAME(x) TEXT(x)\n"


@pytest.mark.parametrize(
    ("compiler", "lines"),
    [
        ("glslc", '#include "{climb}{top}/lib/n.h"'),
        ("slangc", '#include "{climb}{top}/lib/n.h"'),
        ("slangc", STRINGIFY + "#define TOP {top}\n#include NAME(TOP/lib/n.h)"),
        ("slangc", STRINGIFY + "#include NAME({top}/lib/n.h)"),
    ],
)
@needs_shell
def test_so_does_one_that_is_pasted_or_climbs_past_the_root(project, request, compiler, lines):
    if compiler == "slangc":
        request.getfixturevalue(compiler)
    text = lines.format(top=Path.cwd(), climb="../" * 30 + "..") + "\n" + HLSL
    project({"s/a.hlsl": text, "lib/n.h": ""})
    snapshot = WorkingTree()
    snapshot.lay_over(Path("lib/n.h").absolute(), b"#error unsaved\n")
    options = {"compiler": compiler, "entry_points": {"ps": "fragment"}}
    assert module_of("s/a.hlsl", **options)
    (part,) = parts_of("s/a.hlsl", snapshot=snapshot, **options)
    assert "unsaved" in part.run().diagnostics[0].message


@needs_shell
@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_a_file_that_only_the_compiler_can_name_is_no_pass(project, request, compiler):
    request.getfixturevalue(compiler)
    # The DXC of the tests runs under Wine.
    root, top = "Z:" * (compiler == "dxc"), Path.cwd().as_posix().lstrip("/")
    lines = STRINGIFY + f"#define AT(x) NAME({root}/x)\n#include AT({top}/lib/n.h)\n"
    project({"s/a.hlsl": lines + HLSL, "lib/n.h": ""})
    options = {"compiler": compiler, "entry_points": {"ps": "fragment"}}
    (error,) = compiled("s/a.hlsl", **options).diagnostics
    assert error.rule == "unreadable" and "lib/n.h" in error.message
    assert "include-dirs" in error.help
    options["include_dirs"] = (Path("lib").absolute(),)
    assert module_of("s/a.hlsl", **options)
    for on_disk, staged in [("", "#error staged\n"), ("#error on disk\n", "")]:
        project({"lib/n.h": on_disk})
        snapshot = WorkingTree()
        snapshot.lay_over(Path("lib/n.h").absolute(), staged.encode())
        (part,) = parts_of("s/a.hlsl", snapshot=snapshot, **options)
        assert [error.rule for error in part.run().diagnostics] == ["unreadable"]


@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_a_pasted_include_may_lie_in_a_folder_beside_the_sources(project, request, compiler):
    request.getfixturevalue(compiler)
    lines = STRINGIFY + "#define TOP ../lib\n#include NAME(TOP/n.h)\n"
    project({"s/a.hlsl": lines + HLSL, "lib/n.h": ""})
    assert module_of("s/a.hlsl", compiler=compiler, entry_points={"ps": "fragment"})


@pytest.mark.parametrize(
    "line", ['#define TEXT "a \\" /*"', "#define QUOTE '\"' // \"/*", '#define END "\\\\" // /*']
)
def test_a_string_hides_no_include(project, line):
    project({"a.hlsl": f'{line}\n#include "n.h"\n/* */\n', "n.h": ""})
    (part,) = parts_of("a.hlsl", entry_points={"ps": "fragment"})
    assert Path("n.h").resolve() in part.run.__self__.tree.files


def test_a_header_that_each_includer_completes(project):
    text = fragment('#if A\n#include "a/x.h"\n#else\n#include "b/x.h"\n#endif', "tint()")
    project({"s.frag": text, "c/common.h": '#include "own.h"\n'})
    project({f"{folder}/x.h": '#include "../c/common.h"\n' for folder in "ab"})
    project({f"{folder}/own.h": TINT for folder in "ab"})
    variants = ({"A": "0"}, {"A": "1"})
    assert len(compiled("s.frag", compiler="glslang", variants=variants).modules) == 2


def test_each_header_is_scanned_once_in_a_run(project, check, monkeypatch):
    project({f"{number}.frag": including("lib/t.h") + f"// {number}" for number in range(4)})
    project({"spvguard.toml": table("*.frag"), "lib/t.h": TINT})
    seen, scan = [], headers.scan
    monkeypatch.setattr(headers, "scan", lambda content: seen.append(content) or scan(content))
    assert check().code == 0 and seen.count(TINT.encode()) == 1


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
def test_a_typo_in_a_header_is_one_error(project, compiler):
    header = (
        "struct Light { vec4 colour; };\nLight sun() { return Light(typo); }\nfloat y = typo2;\n"
    )
    project({"a.frag": fragment('#include "t.h"', "sun().color"), "t.h": header})
    (error,) = compiled("a.frag", compiler=compiler).diagnostics
    assert error.source[:2] == ("t.h", 2)


@pytest.mark.parametrize("format", ["full", "concise", "github"])
def test_a_headers_error_is_shown_once_for_all_sources(project, cli, check, format):
    project(dict.fromkeys(["a.frag", "b.frag", "s/c.frag"], including("t.h")))
    project({"spvguard.toml": table("*.frag", 'include-dirs = ["."]')})
    project({"t.h": TINT.replace("1.0", "typo")})
    shown = cli("check", "--format", format).out
    assert shown.count("undeclared") == 1 and "also breaks 2 other sources" in shown
    assert list(check().names.values()) == [["compile-error"]] * 3


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
def test_lines_that_end_in_a_carriage_return_keep_their_numbers(project, compiler):
    project({"a.frag": fragment(colour="typo").replace("\n", "\r").encode()})
    assert compiled("a.frag", compiler=compiler).diagnostics[0].line == 5
