"""Decodes the text files of a project."""

from typing import Final

from spvguard.model.errors import SetupError

_UTF16_MARKS: Final = (b"\xff\xfe", b"\xfe\xff")


def decode(data: bytes) -> str:
    """Raises SetupError with the cause, but without the file's name."""
    try:
        text = data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as problem:
        line = data.count(b"\n", 0, problem.start) + 1
        cause = "this is UTF-16 text" if data[:2] in _UTF16_MARKS else f"line {line} is not UTF-8"
        raise SetupError(f"{cause}; save the file as UTF-8") from None
    if text.startswith("<<<<<<< ") or "\n<<<<<<< " in text:
        raise SetupError("the file has merge-conflict markers; resolve the conflict")
    return text
