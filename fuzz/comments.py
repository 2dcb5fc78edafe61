"""The reader of `// spvguard: ignore` comments."""

from spvguard.inputs.ignore_comments import comments_in


def read_comments(data: bytes) -> None:
    found = comments_in(data, "a.frag")
    for comment in found:
        assert comment.muted_line >= comment.line, "a comment mutes a line above itself"
        assert all(name and "," not in name and not name.isspace() for name in comment.names)
    if data.isascii() and b"\r" not in data:
        assert comments_in(data.replace(b"\n", b"\r\n"), "a.frag") == found, "line ends matter"


def seeds() -> list[bytes]:
    return [
        b"x = y; // spvguard: ignore read-uninitialized, 06685 -- set by the caller\nz = x;\n",
        b"  // spvguard: ignore hazards\n  // why\n//SPVGUARD:IGNORE\n#line 20\nx = y;\n",
        b'/* // spvguard: ignore a */ f("// spvguard: ignore b"); // c // spvguard: ignore d --\n',
        "// spvguard: ignore hazards -- déjà vu\r\nx = y;".encode("utf-16"),
    ]
