"""The real DXC and Slang, and the options that real builds pass."""

import pytest

from spvguard.inputs.compilers.arguments import Option, parse
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.compilers.compiler import Role
from spvguard.spirv.decoder import decode
from tests.inputs.sources.shaders import HLSL, SLANG, fragment, module_of, table

GENERIC = """\
interface ISize { static const int size; }
struct Tile<let N : int> : ISize { static const int size = N; }
RWStructuredBuffer<int> results;
[numthreads(1, 1, 1)] void fill<T : ISize>() { results[0] = T.size; }
"""


@pytest.fixture
def checked(project, check):
    def run(name, text, *lines):
        project({name: text, "spvguard.toml": table(name, *lines)})
        return check()

    return run


@pytest.fixture
def module(project):
    def run(name, text, **options):
        project({name: text})
        return decode(module_of(name, **options))

    return run


def test_dxc_compiles_each_entry_point(checked, dxc):
    done = checked("a.hlsl", HLSL, 'entry-points = { vs = "vertex", ps = "fragment" }')
    assert done.code == 0 and "Checked 2 modules" in done.err


def test_the_errors_of_dxc_are_placed_in_the_header(project, checked, dxc):
    project({"inc/b.hlsli": "\nfloat f() { return nope; }\n"})
    text = '#include "b.hlsli"\nfloat4 main() : SV_Target { return f(); }'
    done = checked("a.ps.hlsl", text, 'compiler = "dxc"', 'args = ["/I", "inc"]')
    (error,) = done.files["a.ps.hlsl"]
    assert error["rule"] == "compile-error" and "'nope'" in error["message"]
    assert list(error["source"].values()) == ["inc/b.hlsli", 2, 20, 24]


def test_our_rules_speak_before_the_validator_of_dxc(checked, dxc):
    text = "[[vk::ext_capability(5)]] [numthreads(1, 1, 1)] void main() {}"
    errors = checked("a.cs.hlsl", text, 'compiler = "dxc"').files["a.cs.hlsl"]
    assert errors and "compile-error" not in {error["rule"] for error in errors}


def test_dxc_takes_slashes_and_what_is_meant_for_direct3d(checked, dxc):
    args = (
        '"/T", "ps_6_0", "/Eps", "/D", "TWICE(x)=(2*x)", "/Zi", "-Zsb", "-Qembed_debug", '
        '"-Qstrip_debug", "-encoding", "utf8", "-res-may-alias", "-Wno-error=conversion"'
    )
    done = checked("a.hlsl", "float4 ps() : SV_Target { return TWICE(1); }", f"args = [{args}]")
    assert done.code == 0 and "Checked 1 module" in done.err


@pytest.mark.parametrize("args", ['"-l", "-t", "-x"', '"--vn", "code", "--validate-io"'])
def test_glslang_still_writes_a_binary(checked, args):
    done = checked("a.frag", fragment(colour="ONE(4)"), f'args = [{args}, "-DONE(n)=vec4(n)"]')
    assert done.code == 0 and "Checked 1 module" in done.err


def test_slang_takes_options_by_their_long_names(checked, slangc):
    args = '"-Ohigh", "-gnone", "-whole-program", "-line-directive-mode", "none"'
    done = checked("a.slang", "float weight() { return 1; }\n" + SLANG, f"args = [{args}]")
    assert done.code == 0 and "Checked 1 module" in done.err


@pytest.mark.parametrize(
    "options",
    [
        {"entry_points": {"fill": "compute"}, "args": ("-specialize", "Tile<77>")},
        {"args": ("-entry", "fill", "-stage", "compute", "-specialize", "Tile<77>")},
    ],
)
def test_slang_specializes_the_entry_point(module, slangc, options):
    instructions = module("a.slang", GENERIC, **options).instructions
    assert [77] in [list(inst.operands) for inst in instructions if inst.opname == "OpConstant"]


def test_a_capability_states_the_target_of_slang(module, slangc):
    text = "[numthreads(1, 1, 1)] void main() {}"
    assert module("a.slang", text, args=("-capability", "spirv_1_5")).version == (1, 5)


def test_slang_imports_a_markdown_file(project, checked, slangc):
    project({"lit.slang.md": "# Light\n```slang\npublic float weight() { return 1; }\n```\n"})
    assert checked("a.slang", f"import lit;\n{SLANG}").code == 0


@pytest.mark.parametrize(
    ("name", "args", "said"),
    [
        ("a.hlsl", '"-Fe", "log"', "'-Fe' to dxc:"),
        ("a.hlsl", '"-O3", "/Fh", "a.h", "-Zpr"', "'/Fh' to dxc:"),
        ("a.slang", '"-reflection-json", "a.json"', "'-reflection-json' to slangc:"),
        ("a.slang", '"--what"', "'--what' to any compiler:"),
        ("a.frag", '"-fvk-invert-y"', "to glslc or glslang: these are options of dxc or slangc"),
    ],
)
def test_a_refusal_names_the_compiler(checked, name, args, said):
    done = checked(name, fragment(), f"args = [{args}]")
    assert done.code == 2 and said in done.err


def test_options_are_parsed_by_role():
    assert list(parse(COMPILERS["dxc"], ["/Fo", "a b.spv", "-DA=1", "/src/a.hlsl", "-x"])) == [
        Option(Role.OUTPUT, ("-Fo", "a b.spv"), "a b.spv"),
        Option(Role.DEFINE, ("-DA=1",), "A=1"),
        Option(Role.INPUT, ("/src/a.hlsl",), "/src/a.hlsl"),
        Option(Role.UNKNOWN, ("-x",), "-x"),
    ]


def test_slang_links_the_constants_of_each_build(project, check, slangc):
    project(
        {
            "tiers/low.slang": "export static const int SIZE = 64;",
            "tiers/high.slang": '#include "size.h"\nexport static const int SIZE = HIGH;',
            "tiers/size.h": "#define HIGH 4096",
        }
    )
    text = (
        "extern static const int SIZE;\n"
        '[shader("compute")] [numthreads(SIZE, 1, 1)] void main() {}\n'
    )
    builds = 'builds = [{ link = ["tiers/low.slang"] }, { link = ["tiers/high.slang"] }]'
    project({"s/a.slang": text, "spvguard.toml": table("s/*.slang", builds)})
    errors = check("--profile", "vulkan1.3", "s").files["s/a.slang"]
    assert {error["module"] for error in errors} == {"tiers/high.slang"}
    assert "4096" in errors[0]["message"]


def test_only_slang_links(checked):
    done = checked("a.frag", fragment(), 'link = ["a.frag"]')
    assert done.code == 2 and "`link` needs the compiler slangc" in done.err
