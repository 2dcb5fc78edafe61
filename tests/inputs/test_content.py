import os
import subprocess
from array import array
from pathlib import Path

import pytest

from spvguard.inputs.arrays import arrays_in
from tests.samples import BAD, GOOD, binary, compile_glsl


def big_endian(data):
    words = array("I", data)
    words.byteswap()
    return words.tobytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.spvasm", BAD.replace("\n", "\r\n")),
        ("cr.spvasm", ("; a comment\n" + BAD).replace("\n", "\r")),
        ("bom.spvasm", "\ufeff" + BAD),
        ("tabs.spvasm", BAD.replace(" ", "\t")),
        ("blank.spvasm", "\n\n" + BAD.replace("\n", "\n\n").rstrip()),
        ("é ü/accents.SPVASM", "; déjà vu\n" + BAD),
        ("UPPER.SPV", BAD),
        ("big.spv", big_endian(binary(BAD))),
    ],
    ids=lambda value: str(value)[:12],
)
def test_ordinary_files_give_the_result_of_a_clean_one(project, check, name, content):
    project({name: content})
    [found] = check().files[name]
    assert (found["rule"], found["instruction"]) == ("arithmetic-result", 11)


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
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_near_miss_is_an_error_that_says_what_it_is(project, check, name, content, words):
    project({name: content, "other.spv": BAD})
    run = check("--ignore", "not-spirv", "--ignore", "undecodable")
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


def test_what_cannot_be_read_is_exit_2_and_hangs_nothing(project, check):
    project({"a/good.spv": GOOD, "a/huge.spv": b""})
    os.truncate("a/huge.spv", 8 << 30)
    os.symlink("nowhere", "a/dangling.spv")
    os.symlink("itself.spv", "a/itself.spv")
    os.symlink("..", "a/cycle")
    os.mkfifo("a/pipe.spv")
    run = check("a", "missing.spv")
    os.unlink("a/huge.spv")
    messages = {path: "".join(d["message"] for d in found) for path, found in run.files.items()}
    assert run.code == 2
    assert run.out.count('"status": "unreadable"') == 5
    assert messages.pop("a/itself.spv").startswith("cannot be read")
    assert messages == {
        "a/good.spv": "",
        "a/huge.spv": "the file is larger than the limit of 128 MiB",
        "a/dangling.spv": "this link points at nothing",
        "a/pipe.spv": "this is a pipe or a device, not a file",
        "missing.spv": "there is no such file",
    }


@pytest.mark.parametrize(
    ("module", "function", "path"), [(Path, "read_bytes", "a/m.spv"), (os, "scandir", "a")]
)
def test_a_refused_file_or_folder_is_no_pass(project, check, monkeypatch, module, function, path):
    project({"a/m.spv": GOOD})
    real = getattr(module, function)

    def refuse(wanted):
        if Path(wanted) == Path(path).absolute():
            raise PermissionError(13, "Permission denied")
        return real(wanted)

    monkeypatch.setattr(module, function, refuse)
    run = check()
    assert run.code == 2
    assert "Permission denied" in run.files[path][0]["message"]


@pytest.mark.parametrize("form", ["-mfmt=c", "-mfmt=num", "--vn", "-x"])
def test_c_arrays_as_compilers_write_them(project, check, form):
    project({"a.comp": "#version 450\nvoid main() {}\n", "spvguard.toml": 'include = ["*.h"]'})
    if form.startswith("-mfmt"):
        subprocess.run(["glslc", form, "a.comp", "-o", "a.h"], check=True)
    else:
        compile_glsl("a.comp", "a.h", *([form, "code"] if form == "--vn" else [form]))
    assert check().names == {"a.h": []}
    assert check("--target-env", "opencl2.2").code == 1


def xxd(name, data):
    rows = [", ".join(f"0x{b:02x}" for b in data[n : n + 12]) for n in range(0, len(data), 12)]
    body = ",\n  ".join(rows)
    return f"unsigned char {name}[] = {{\n  {body}\n}};\nunsigned int {name}_len = {len(data)};\n"


def test_every_array_of_a_file_is_checked(project, check):
    first = "/* { 0x07230203 } */ int other[] = {1, 2};\n" + xxd("good_spv", binary(GOOD))
    project({"all.c": (first + xxd("bad_spv", binary(BAD))).replace("\n", "\r\n")})
    [found] = check("all.c").files["all.c"]
    assert found["module"] == "bad_spv"
    assert found["line"] == first.count("\n") + 2


def test_a_number_with_a_leading_zero_is_octal():
    module = binary(GOOD)
    [found] = arrays_in(b"{%b}" % b",".join(b"0%o" % byte for byte in module)).found.modules
    assert found.content == module


@pytest.mark.parametrize(
    ("text", "words"), [("{0x07230203, VERSION, 0}", "'VERSION'"), ("int x;", "not SPIR-V")]
)
def test_a_header_without_a_sound_array_is_an_error(project, check, text, words):
    project({"a.h": text})
    assert words in check("a.h").files["a.h"][0]["message"]
