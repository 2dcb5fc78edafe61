import struct
import tracemalloc

import pytest

from spvguard.inputs.kind import NamedModule
from tests.inputs.forms import (
    FAULTY,
    MODULE,
    array,
    big_endian,
    listed,
    modules_in,
    unit_in,
    words,
)

WORDS = words(MODULE)
HEX = listed(WORDS)
BYTES = listed(MODULE)


def signed(values, bits):
    return [value - (value >> bits - 1 << bits) for value in values]


def printable(data, escape):
    """As generators write strings: letters stay letters unless an escape would swallow them."""
    return "".join(chr(byte) if chr(byte) in "mnGLS#" else escape.format(byte) for byte in data)


ELEMENTS = {
    "decimal": listed(WORDS, "{}"),
    "upper case": listed(WORDS, "0X{:08X}UL"),
    "octal": listed(WORDS, "0{:o}"),
    "binary": listed(MODULE, "{:#010b}"),
    "C cast": listed(WORDS, "(uint32_t){:#x}"),
    "C cast of a typedef": listed(WORDS, "( spv::Word ) ({:#x}u)"),
    "static_cast": listed(MODULE, "static_cast<unsigned char>({})"),
    "function cast": listed(WORDS, "std::uint32_t({:#x})"),
    "UINT32_C": listed(WORDS, "UINT32_C({:#x})"),
    "std::byte": listed(MODULE, "std::byte{{{:#04x}}}"),
    "C++ separators": listed(WORDS, "{:#011_x}").replace("_", "'"),
    "many separators": listed(WORDS, "{:,}", ";").replace(",", "'").replace(";", ","),
    "separated bytes": ", ".join("0x" + word.to_bytes(4, "big").hex("'") for word in WORDS),
    "Rust suffix": listed(WORDS, "{:#011_x}_u32"),
    "Rust cast": listed(MODULE, "{:#x} as u8"),
    "Rust bytes": listed(MODULE, "{}u8"),
    "C# unchecked": listed(WORDS, "unchecked((int){:#x})"),
    "signed words": listed(signed(WORDS, 32), "{}"),
    "signed bytes": listed(signed(MODULE, 8), "{}"),
    "characters": listed(MODULE, "'\\x{:02x}'"),
    "big-endian bytes": listed(big_endian(MODULE)),
    "comments": listed(WORDS, "{:#x} /* }}, ' \" */", ", // {; it's\n"),
    "directives": listed(WORDS, "{:#x}", ",\n#line 3\n"),
    "wide gaps": listed(WORDS, "{:#x}", " " * 200 + "," + "\n" * 200),
    "last comma": HEX + ",\n",
    "closing NUL": BYTES + ", 0",
}


@pytest.mark.parametrize("form", ELEMENTS)
def test_each_spelling_of_the_elements(form):
    expected = big_endian(MODULE) if "big-endian" in form else MODULE
    assert modules_in(f"T code[] = {{{ELEMENTS[form]}}};") == {"code": expected}


@pytest.mark.parametrize(
    "declaration",
    [
        "static const uint32_t code[SIZE / 4] =\n{ @ };",
        "alignas(4) const uint32_t code[] __attribute__((aligned(4))) = { @ };",
        "const uint32_t code[] PROGMEM = { @ };",
        "int other[] = {1, 2};\nnamespace a { constexpr std::array<uint32_t, 9> code = {{ @ }}; }",
        "inline const std::vector<uint32_t> code{ @ };",
        "constexpr std::array<uint32_t, 9> code {{ @ }};",
        "constexpr uint32_t code[]{ @ };",
        "auto code = std::to_array<uint32_t>({ @ });",
        "const uint32_t Shaders::code[] = { @ };",
        "Shader s = { .stage = 1, .code = (uint32_t[]){ @ } };",
        "#define code { \\\n @ \\\r\n }\nint x;",
        "#define code @\nint x[2];",
        "class A { private static readonly uint[] code = new uint[] { @ }; }",
        "class A { static ReadOnlySpan<uint> code => [ @ ]; }",
        "class A { public static uint[] code { get; } = { @ }; }",
        "#[rustfmt::skip] pub const code: [u32; 51] = [ @ ];",
        "pub static code: &'static [u32] = &[ @ ];",
        "fn f<'a>(x: &'a u8) { let mut code = vec![ @ ]; }",
        'const char *glsl = R"x(\n/* " )x"; char quote = \'"\'; uint32_t code[] = { @ };',
        'const GLSL: &str = r#"\n/* " "#; const code: &[u32] = &[ @ ];',
        'const char *url = "http://a/*"; uint32_t code[] = { @ };',
    ],
)
def test_each_kind_of_declaration_gives_its_name(declaration):
    assert modules_in(declaration.replace("@", HEX)) == {"code": MODULE}


@pytest.mark.parametrize(
    "literal",
    [
        '"' + listed(MODULE, "\\x{:02x}", "") + '"',
        '"' + printable(MODULE, "\\x{:x}") + '"',
        '"' + printable(MODULE, "\\{:o}") + '"',
        listed(MODULE, '"\\{:03o}"', " // more\n"),
        '"' + listed(MODULE, "\\x{:02x}", "\\\r\n") + '"',
        'b"' + listed(MODULE, "\\x{:02x}", "\\\n    ").replace("\\x00", "\\0") + '"',
        repr(MODULE).replace('"', '\\"').replace("'", '"'),
    ],
    ids=range(7),
)
def test_a_string_literal(literal):
    assert modules_in(f"const char code[] = {literal};") == {"code": MODULE}


def test_a_rust_string_has_no_octal_escapes():
    data = MODULE.replace(bytes.fromhex("225c0af0"), b"\0" + b"123")
    text = "".join(chr(b) if chr(b) in "123" else f"\\x{b:02x}" if b else "\\0" for b in data)
    assert modules_in(f'static CODE: &[u8] = b"{text}";') == {"CODE": data}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "shift-jis", "gbk", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_encoding_of_comments_does_not_matter(encoding, line_end):
    # In Shift JIS, the last of these characters ends in a backslash.
    text = ("// 表\n/* 本表 */\n" + array("code", MODULE)).replace("\n", line_end)
    assert unit_in(text.encode(encoding)).modules == [NamedModule(MODULE, "code", 4)]


@pytest.mark.parametrize(
    "literal",
    [
        '@"C:\\shaders\\"',
        '@"\n  shaders/* "" \n"',
        '"""\r\n  shaders/* " \r\n  """',
        '"\n  shaders/* \\" \n"',
        '0;\n#if 0\n  a 5" disk\n#endif\n',
    ],
    ids=["C# path", "C# verbatim", "C# raw", "Rust", "stray quote"],
)
def test_a_string_does_not_hide_the_arrays_after_it(literal):
    code = f'{array("a", MODULE)}text = {literal}; {array("b", FAULTY)}name = "b";'
    assert modules_in(code) == {"a": MODULE, "b": FAULTY}


@pytest.mark.parametrize(("bits", "form"), [(16, "<H"), (64, "<Q")])
def test_a_module_in_elements_of_another_width_is_reported(bits, form):
    values = [value for (value,) in struct.iter_unpack(form, MODULE + bytes(-len(MODULE) % 8))]
    [error] = unit_in(array("a", MODULE) + f"T b[] = {{{listed(values)}}};").diagnostics
    assert error.module == "b"
    assert f"numbers of {bits} bits" in error.message


@pytest.mark.parametrize("directive", ["#endif", "#define LIMIT 1"])
def test_a_comment_may_go_on_below_a_directive(directive):
    assert modules_in(f"T code[] = {{\n{directive} /* a\n b */\n{HEX}}};") == {"code": MODULE}


def test_a_header_and_a_trailer_around_the_module():
    data = b"VSH\x0b\0\x10\x03" + MODULE + b"\0\2\5\0\1\0@\0"
    text = f"uint8_t a[] = {{{listed(data)}}}; uint32_t b[] = {{2, SIZE, 300, {HEX}, 0}};"
    assert modules_in(text) == {"a": MODULE, "b": MODULE}


def test_names_are_unique():
    text = f"{{{HEX}}};\n" + array("a", MODULE + FAULTY) + array("a", MODULE) + f"f({{{HEX}}});"
    assert modules_in(text) == {"1": MODULE, "a": MODULE, "a.2": FAULTY, "a.3": MODULE, "2": MODULE}


@pytest.mark.parametrize(
    "chance",
    [
        "#define MAGIC 0x07230203\n",
        "const uint32_t magic = 0x07230203, version = 0x10000;",
        "if (words[0] == 0x07230203) { swap(0x07230203, 0x03022307); }",
        "uint32_t magics[] = {0x07230203, 0x43425844, 1, 2, 3, 4, 5, OTHER};",
        "uint32_t header[] = {0x07230203, 0x00010000, 0, BOUND, 0};",
        "uint8_t pixels[] = {9, 9, 3, 2, 35, 7, " + "200, 100, " * 30 + "};",
        'const char *magic = "\\x03\\x02\\x23\\x07";',
        "/*" + array("old", FAULTY) + "*/",
    ],
    ids=lambda text: text[:20],
)
def test_a_chance_magic_number_is_no_module(chance):
    assert modules_in(chance + array("code", MODULE) + chance) == {"code": MODULE}


@pytest.mark.parametrize(
    ("elements", "problem"),
    [
        (HEX.replace("0x10000,", "VERSION,", 1), "'VERSION', which is not a number of 32 bits"),
        (HEX.replace("0x7230203", "MAGIC"), "'MAGIC'"),
        (HEX.replace("0x7230203", "0x7230204"), "damaged SPIR-V header"),
        (listed(WORDS[1:]), "damaged SPIR-V header"),
        (HEX.replace("0x10038", "SWAP(0x10038)"), "'SWAP(0x10038)'"),
        (HEX.replace("0x10038", "(1 << 16) | 56"), "'(1 << 16) | 56'"),
        (HEX.replace("0x10038", "table[3]"), "'table[3]'"),
        (HEX.replace(", 0x10038", " 0x10038"), "'0x100fd 0x10038'"),
        (HEX.replace("0x10038", "0x100010038"), "not a number of 32 bits"),
        (BYTES.replace("0xf0", "0x1f0"), "'0x1f0', which is not a number of 8 bits"),
        ("1, 2, 3, " + BYTES.replace("0xf0", "X"), "'X'"),
        (listed(b"VSH\x0b" * 9 + MODULE[1:]), "damaged SPIR-V header"),
    ],
    ids=range(12),
)
def test_an_array_that_is_almost_a_module_is_reported(elements, problem):
    unit = unit_in(array("first", MODULE) + f"T second[] = {{{elements}}};")
    [error] = unit.diagnostics
    assert [module.name for module in unit.modules] == ["first"]
    assert (error.rule, error.module, error.line) == ("not-spirv", "second", 4)
    assert problem in error.message


@pytest.mark.parametrize("data", [MODULE[:-4], MODULE[:24], MODULE + bytes(4)], ids=len)
def test_an_array_that_starts_as_a_module_is_checked_whole(data):
    assert modules_in(array("good", MODULE) + array("odd", data))["odd"] == data


@pytest.mark.parametrize(
    "write",
    [
        lambda data: f"T code[] = {{{listed(data)}}};",
        lambda data: array("code", data),
        lambda data: 'T code[] = "' + listed(data, "\\x{:02x}", "") + '";',
    ],
    ids=["bytes", "words", "string"],
)
def test_memory_follows_the_module_and_not_its_text(write):
    data = MODULE[:-8] + bytes.fromhex("3d010100") * 100_000 + MODULE[-8:]
    text = write(data).encode()
    tracemalloc.start()
    try:
        assert modules_in(text) == {"code": data}
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * len(data) + (2 << 20)
