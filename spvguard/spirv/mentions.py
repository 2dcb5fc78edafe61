"""How a message refers to an id or an entry point, so that a check can write an f-string.

`str(inst)` puts a nameless id between two marks. When the finding becomes a diagnostic, each
mention is looked up in the module and described. No SPIR-V string can hold the mark.
"""

from typing import Final

_MARK: Final = "\0"


def mention(text: str) -> str:
    return f"{_MARK}{text}{_MARK}"


def pieces(message: str) -> list[str]:
    """The mentions, and the text before, between and after them."""
    return message.split(_MARK)


def plain(message: str) -> str:
    return message.replace(_MARK, "")
