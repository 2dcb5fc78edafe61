"""The Markdown of a hover: what a finding means, and how a block or resource is laid out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Final

from spvguard.model.reflection import BlockLayout, BlockMember
from spvguard.reflection import phrases
from spvguard.report import inspection, text
from spvguard.report.editor.findings import PlacedFinding, rule_of
from spvguard.workflows.server.reflection import ReflectedName

_MOST_ROWS: Final = 40
_HEAD: Final = ("member", "type", "offset", "size", "stride", "padding")


def explanation(finding: PlacedFinding) -> str:
    first, rule = finding.first, rule_of(finding.first)
    title = f"[{first.name}]({rule.link})" if rule and rule.link else first.name
    clauses = first.excerpt.help_clauses or [text.help_line(first)]
    paragraphs = [f"**{title}**: {_escaped(rule.explanation if rule else first.message)}"]
    paragraphs.append("\n".join(f"- {_escaped(clause)}" for clause in clauses if clause))
    return "\n\n".join(filter(None, paragraphs))


def layouts(answers: Mapping[ReflectedName, list[str]]) -> Iterator[str]:
    """Variants are named only where they differ."""
    for name, variants in answers.items():
        where = ", ".join(filter(None, variants)) if len(answers) > 1 else ""
        lines = [f"in {where}:"] if where else []
        if name.descriptor:
            lines.append(inspection.descriptor_line(name.descriptor))
        elif name.block:
            lines.append(inspection.block_line(name.noun, name.block))
        if name.block and len(name.members) == 1:
            member, *facts = _row(name.block, name.members[0])
            told = [
                f"{head} {fact}" for head, fact in zip(_HEAD[2:], facts[1:], strict=True) if fact
            ]
            lines.append(f"{facts[0]} {member}: {', '.join(told)}")
        elif name.block:
            lines += _table(name.block, name.members or name.block.members)
        yield (
            "```text\n"
            + "".join(f"{text.printable(line).replace('`', ' ')}\n" for line in lines)
            + "```"
        )


def _table(block: BlockLayout, members: tuple[BlockMember, ...]) -> list[str]:
    rows = [_HEAD, *(_row(block, member) for member in members[:_MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    left = len(members) - _MOST_ROWS
    return lines + ([text.counted(left, "more member")] if left > 0 else [])


def _row(block: BlockLayout, member: BlockMember) -> tuple[str, ...]:
    strides = [*member.array_strides, *filter(None, [member.matrix_stride])]
    return (
        member.name,
        phrases.typed(member) + (" RowMajor" if member.row_major else ""),
        str(member.offset),
        "runtime" if 0 in member.array else str(member.size),
        " and ".join(map(str, strides)),
        str(_padding(block, member) or ""),
    )


def _padding(block: BlockLayout, member: BlockMember) -> int:
    """The unused bytes up to the next member, or to the end of the array element that it is in."""
    position = block.members.index(member)
    following = next((m for m in block.members[position + 1 :] if m.depth <= member.depth), None)
    end = member.offset + member.size
    if following and following.depth == member.depth:
        return max(following.offset - end, 0)
    array = next((m for m in reversed(block.members[:position]) if m.depth < member.depth), None)
    return max(array.offset + array.array_strides[-1] - end, 0) if array else 0


def _escaped(words: str) -> str:
    """A help line can hold users' names, which must not become links or markup."""
    return re.sub(r"[\\[\]<*_]", r"\\\g<0>", text.printable(words).replace("`", ""))
