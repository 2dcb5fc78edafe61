"""A batch gives each source the result that it gets alone."""

import shlex
import shutil
from pathlib import Path

import pytest

from spvguard.inputs.sources.batches import run_together
from tests.inputs.sources.shaders import HLSL, TINT, fragment, including, parts_of, table
from tests.samples import ROOT

VARIANTS = tuple({"LEVEL": str(level), "SHARED": "1"} for level in range(3))


@pytest.fixture
def starts(install, tmp_path_factory):
    """Puts a script in front of glslc. Call it with more lines for that, and get its log."""
    log, real = tmp_path_factory.mktemp("log") / "starts", shlex.quote(shutil.which("glslc"))

    def wrap(lines=""):
        install(
            "glslc", f'REAL={real}\nprintf x >> {shlex.quote(str(log))}\n{lines}\nexec $REAL "$@"'
        )
        return log

    return wrap


def together(parts):
    assert len({part.batchable.key for part in parts}) == 1
    return run_together([part.batchable.item for part in parts])


def test_real_shaders_of_every_stage(project, starts):
    shutil.copytree(ROOT / "tests/rules/compiled/shaders", "s")
    log = starts()
    names = ["paths.rgen", "paths.rmiss", "meshlets.mesh", "meshlets.task", "material.frag"]
    parts = [part for name in names for part in parts_of(f"s/{name}", args=("-O",))]
    units = together(parts)
    assert log.read_text() == "x" and all(unit.modules for unit in units)
    assert units == [part.run() for part in parts]


def test_each_error_stays_with_its_source(project, starts):
    files = {
        "a/x.frag": including("t.glsl"),
        "b/x.frag": including("t.glsl"),
        "b/x.vert": "#version 450\nvoid other() {}\n",
        "b/y.frag": fragment(colour="typo"),
        "b/z.frag": fragment(),
    }
    project(files | {"a/t.glsl": TINT, "b/t.glsl": TINT.replace("1.0", "typo")})
    log = starts()
    parts = [part for name in files for part in parts_of(name)]
    units = together(parts)
    assert log.read_text() == "x"
    assert [bool(unit.modules) for unit in units] == [True, False, False, False, True]
    assert units == [part.run() for part in parts]


@pytest.mark.parametrize(
    "text",
    [
        fragment("#if LEVEL == 1\n#error one\n#endif", "vec4(LEVEL + SHARED + __LINE__)"),
        ("/* é\n */ // a\n" + fragment(colour="vec4(LEVEL)")).replace("\n", "\r\n"),
        "#version 310 es // a\nvoid main() { gl_FragDepth = float(LEVEL + __LINE__); }",
        "#version 150\nvoid main() { gl_FragDepth = LEVEL + __LINE__; }",
        fragment("// long\n" * 40_000, "vec4(LEVEL)"),
    ],
    ids=["error", "CRLF", "ES", "old", "long"],
)
def test_the_variants_of_one_source(project, starts, text):
    project({"a.frag": text.encode()})
    log = starts()
    parts = parts_of("a.frag", variants=VARIANTS)
    units = together(parts)
    assert log.read_text() == "x" and units[0].modules
    assert units == [part.run() for part in parts]


def test_variants_of_hlsl(project):
    project({"a.hlsl": HLSL.replace("return 1", "return LEVEL")})
    parts = parts_of("a.hlsl", variants=VARIANTS, entry_points={"ps": "fragment"})
    assert together(parts) == [part.run() for part in parts]


def test_a_macro_that_args_also_set_is_not_put_into_the_text(project, check):
    config = table("a.frag", 'args = ["-DN=0"]', "matrix = { N = [1, 2, 3] }")
    project({"spvguard.toml": config, "a.frag": fragment(colour="vec4(N)")})
    assert check("--jobs", "1").code == 0


@pytest.mark.parametrize("fault", ["kill -SEGV $$", "exec sleep 30"])
def test_a_crash_or_a_hang_touches_no_other_source(project, check, starts, fault):
    # The real compiler gets the inputs before the bad one.
    starts(
        f'case "$*" in *bad.frag*) $REAL $(echo "$*" | sed "s/[^ ]*bad.frag.*//"); {fault};; esac'
    )
    names = ["a.frag", "b.frag", "bad.frag", "c.frag", "d.frag"]
    project(dict.fromkeys(names, fragment()) | {"d.frag": fragment(colour="typo")})
    project({"spvguard.toml": table("*.frag", "timeout = 2")})
    found = {name: rules for name, rules in check("--jobs", "1").names.items() if rules}
    assert found == {"bad.frag": ["unreadable"], "d.frag": ["compile-error"]}


def test_a_wrapper_that_takes_one_input(project, check, starts):
    starts('case "$*" in *" -c "*) exit 2;; esac')
    project({f"{number}.frag": fragment() for number in range(5)})
    Path("spvguard.toml").write_text(table("*.frag"))
    assert check("--jobs", "1").code == 0
