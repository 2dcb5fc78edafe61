"""Reads `// spvguard: ignore RULE, RULE -- reason` from shader source."""

import re
from typing import Final

from spvguard.inputs.debug_text import named_files
from spvguard.inputs.kind import IgnoreComment

_UTF16_MARKS: Final = (b"\xff\xfe", b"\xfe\xff")
#: Strings and block comments of several lines are matched so that what they hold is passed over.
_TOKEN: Final = r'(?s)/\*.*?(?:\*/|\Z)|"[^"\n]*"?|//[^\n]*'
_DIRECTIVE: Final = r"(?i)/[/*][ \t]*spvguard[ \t]*:[ \t]*ignore(?![\w-])"
#: With the blank lines after it.
_REST_OF_LINE: Final = r"\s*(?:\n|\Z)"


def may_have_comments(source: bytes) -> bool:
    return source.startswith(_UTF16_MARKS) or b"spvguard" in source.lower()


def embedded_comments(content: bytes | str, module: str | None = None) -> list[IgnoreComment]:
    """Those in the source text that a module embeds."""
    return [
        comment._replace(module=module)
        for name, text in named_files(content).items()
        for comment in comments_in(text, name.decode(errors="replace"))
    ]


def comments_in(source: bytes, file: str) -> list[IgnoreComment]:
    """`file` is the name that debug information gives the source. Lines follow `#line`."""
    if not may_have_comments(source):
        return []
    text = source.decode("utf-16" if source.startswith(_UTF16_MARKS) else "utf-8-sig", "replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    found: list[IgnoreComment] = []
    # The comments that stand alone on the lines just above, and wait for a line of code.
    waiting: list[IgnoreComment] = []
    line, position, next_line = 1, 0, 0
    for token in re.finditer(_TOKEN, text):
        line += text.count("\n", position, token.start())
        position = token.start()
        if not token[0].startswith(("//", "/*")) or "\n" in token[0]:
            continue
        rest = re.compile(_REST_OF_LINE).match(text, token.end())
        is_alone = (
            rest is not None and not text[text.rfind("\n", 0, position) + 1 : position].strip()
        )
        if not (is_alone and line == next_line):
            found += [comment._replace(muted_line=next_line) for comment in waiting]
            waiting = []
        if directive := re.search(_DIRECTIVE, token[0]):
            words = token[0][directive.end() :].removesuffix("*/")
            listed = re.split(r"\s--(?:\s|$)", words, maxsplit=1)[0]
            names = tuple(dict.fromkeys(listed.replace(",", " ").split()))
            (waiting if is_alone else found).append(IgnoreComment(file, file, line, line, names))
        next_line = line + (rest[0].count("\n") if rest else 0)
    found += [comment._replace(muted_line=next_line) for comment in waiting]
    return _renumbered(found, text) if found and re.search(r"#[ \t]*line", text) else found


def _renumbered(comments: list[IgnoreComment], text: str) -> list[IgnoreComment]:
    """A comment counts under each number that a compiler may give its line."""
    from spvguard.analysis.positions.numbering import is_own, numberings

    possible, found = numberings(text), []
    for comment in comments:
        places = dict.fromkeys(filter(None, [lines[comment.line - 1] for lines in possible]))
        shown_line = min((number for _, number in places), default=comment.line)
        found += [
            comment._replace(
                file=comment.file if is_own(name) else name,
                line=shown_line,
                muted_line=number + comment.muted_line - comment.line,
            )
            for name, number in places
        ]
    return found
