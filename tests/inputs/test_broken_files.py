"""A file that is no module gets an error that says what it is."""

import pytest

import spvguard
from tests.inputs.forms import MODULE, listed
from tests.samples import BAD, GOOD, binary

DAMAGES = {
    "re-encoded as UTF-8": MODULE.decode(errors="replace").encode(),
    "re-encoded as UTF-8 text": MODULE.decode("latin-1").encode(),
    "2 stray bytes": MODULE + b"\r\n",
    "each LF became CRLF": MODULE.replace(b"\n", b"\r\n"),
    "PowerShell": MODULE.decode("latin-1").encode("utf-16"),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("m.spv", b"", "empty"),
        ("m.spvasm", b"\xef\xbb\xbf\r\n", "empty"),
        ("m.spv", binary(GOOD)[:2], "truncated"),
        ("m.spv", binary(GOOD)[:12], "truncated"),
        ("m.spv", binary(GOOD)[:50], "truncated"),
        ("m.spv", binary(GOOD)[:52], "truncated"),
        ("m.spv", binary(GOOD)[:20] + bytes(4), "word count of 0"),
        ("m.spv", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        ("m.spv", GOOD.encode(), "assembly"),
        ("m.spv", b"#version 450\nvoid main() {}\n", "GLSL"),
        ("m.spvasm", b"#version 450\nvoid main() {}\n", "GLSL"),
        ("m.spv", b"{0x07230203, 0x00010000}", "C array"),
        ("m.spvasm", binary(GOOD), "binary"),
        ("m.spvasm", GOOD.encode("utf-16"), "save the file as UTF-8"),
        ("m.spvasm", GOOD.encode("utf-16-le"), "UTF-8"),
        ("m.spvasm", b"; caf\xe9\n" + GOOD.encode(), "line 1 is not UTF-8"),
        ("m.spv", binary(GOOD).decode("latin-1").encode("utf-16"), "PowerShell"),
        ("m.spv", b"DXBC" + bytes(28), "DXIL"),
        ("m.spv", b"\x89PNG\r\n\x1a\n\0\0", "89 50 4e 47"),
        ("m.spvasm", f"<<<<<<< HEAD\n{GOOD}=======\n>>>>>>> x\n".encode(), "merge-conflict"),
        ("m.spv", binary(GOOD.replace("uint 1", "uint 10")).replace(b"\n", b"\r\n"), "newline"),
        ("m.spv", b"VSH\x0b" + MODULE, "has one at byte 4"),
        ("a.h", b"{0x07230203, VERSION, 0}", "'VERSION'"),
        ("a.h", b"int x;", "it is text"),
        ("a.rs", b'let glsl = r"\n#version 450\nvoid main() {}\n";', "it is text"),
        ("a.h", b"/*\n#version 450\n*/", "it is text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_near_miss_is_an_error_that_says_what_it_is(project, check, name, content, words):
    project({name: content, "other.spv": BAD})
    run = check(name, "other.spv", "--ignore", "not-spirv", "--ignore", "undecodable")
    assert run.code == 1
    assert words in run.files[name][0]["message"]
    assert run.names["other.spv"] == ["arithmetic-result"]


@pytest.mark.parametrize("lines", [1, 2, 3, 4, 12])
@pytest.mark.parametrize("strings", [1, 2])
def test_embedded_source_that_lost_its_carriage_returns(project, check, lines, strings):
    source = "// a line\r\n" * lines
    debug = "".join(f'%text{n} = OpString "{source}"\n' for n in range(strings))
    sound = binary(GOOD.replace("%void =", debug + "%void =").replace("uint 1", "uint 10"))
    project({"sound.spv": sound, "cut.spv": sound[:-1], "m.spv": sound.replace(b"\r\n", b"\n")})
    files = check().files
    assert files["sound.spv"] == []
    assert "truncated" in files["cut.spv"][0]["message"]
    assert "each CRLF became LF" in files["m.spv"][0]["message"]


@pytest.mark.parametrize("cause", DAMAGES)
def test_the_command_and_the_api_name_the_same_damage(project, check, cause):
    project({"m.spv": DAMAGES[cause]})
    [by_command], [by_api] = check().files["m.spv"], spvguard.validate(DAMAGES[cause])
    assert cause in by_command["message"]
    assert "truncated" not in by_command["message"]
    assert (by_api.rule, by_api.message) == (by_command["rule"], by_command["message"])


@pytest.mark.parametrize("cause", ["re-encoded as UTF-8", "each LF became CRLF"])
def test_the_damage_is_named_in_a_file_of_any_name(project, check, cause):
    project({"m.bin": DAMAGES[cause]})
    assert cause in check("m.bin").files["m.bin"][0]["message"]


@pytest.mark.parametrize(("module", "code"), [(MODULE, 0), (b"", 1)], ids=["with", "without"])
def test_a_header_that_quotes_glsl_is_not_called_shader_source(project, check, module, code):
    glsl, spirv = b"FSH\x0bvoid main() {}", b"FSH\x0b" + module + bytes(3)
    arrays = (
        f"static const uint8_t fs_glsl[] = {{\n{listed(glsl)} // void main() {{}}\n}};\n"
        f"static const uint8_t fs_spv[] = {{\n{listed(spirv)} // FSH\n}};\n"
    )
    project({"fs.bin.h": arrays})
    run = check("fs.bin.h")
    assert run.code == code
    assert "shader source" not in run.out
