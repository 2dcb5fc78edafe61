"""The output of `spvguard diff`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Final

from spvguard.reflection.comparison.change import ModuleChange
from spvguard.reflection.comparison.sides import Comparison
from spvguard.report.text import counted, printable, safe_json, safe_lines

_MARKUP: Final = re.compile(r"[\\`*_\[\]<>&|~$#]")
#: What GitHub would turn into a mention, a link to an issue, an emoji or a web link.
_LINK: Final = re.compile(r"@|#\d|:\S|www\.")


def _groups(comparison: Comparison) -> dict[tuple[ModuleChange, ...], list[str]]:
    """Groups the modules by their changes, since one edit of a header changes many alike.

    The groups that `--fail-on needs` or `interface` would fail come first.
    """
    groups: dict[tuple[ModuleChange, ...], list[str]] = {}
    for difference in comparison.differences:
        groups.setdefault(tuple(difference.changes), []).append(difference.record.label)
    return dict(sorted(groups.items(), key=lambda group: not any(c.kinds for c in group[0])))


def _sentence(change: ModuleChange) -> str:
    return f"{change.entry_point}: {change.message}" if change.entry_point else change.message


def _totals(comparison: Comparison) -> str:
    counts = Counter(difference.status.replace("_", " ") for difference in comparison.differences)
    total = counted(len(comparison.differences) + comparison.unchanged, "module")
    parts = [f"{count} {status}" for status, count in sorted(counts.items())]
    return f"{total}: {', '.join([*parts, f'{comparison.unchanged} unchanged'])}"


def _text(comparison: Comparison) -> str:
    lines = []
    for changes, labels in _groups(comparison).items():
        lines += labels
        for change in changes:
            kinds = f" [{', '.join(change.kinds)}]" if change.kinds else ""
            lines.append(f"  {_sentence(change)}{kinds}")
        lines.append("")
    return safe_lines([*lines, _totals(comparison)])


def _markdown(comparison: Comparison) -> str:
    lines = []
    for changes, labels in _groups(comparison).items():
        lines += [", ".join(f"**{_code(label)}**" for label in labels), ""]
        for change in changes:
            kinds = f" (**{', '.join(change.kinds)}**)" if change.kinds else ""
            lines.append(f"- {_marked_up(_sentence(change))}{kinds}")
        lines.append("")
    return safe_lines([*lines, _totals(comparison)])


def _code(text: str) -> str:
    return "`" + printable(text).replace("`", "'") + "`"


def _marked_up(sentence: str) -> str:
    """Names in backquotes stay code spans, and no other text can become markup."""
    parts = re.split(r"`([^`]+)`", printable(sentence))
    return "".join(_code(part) if n % 2 else _escaped(part) for n, part in enumerate(parts))


def _escaped(text: str) -> str:
    words = text.replace("`", "'").split(" ")
    return " ".join(
        _code(word) if _LINK.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in words
    )


def _json(comparison: Comparison) -> str:
    modules = [
        {
            "path": difference.record.path,
            "module": difference.record.module,
            "entry_point": difference.record.entry_point,
            "specialization": difference.record.specialization,
            "status": difference.status,
            "old_path": difference.old_path,
            "changes": [change._asdict() for change in difference.changes],
        }
        for difference in comparison.differences
    ]
    document = {"version": 1, "modules": modules, "unchanged": comparison.unchanged}
    return safe_json(json.dumps(document, indent=1)) + "\n"


FORMATS: Final[dict[str, Callable[[Comparison], str]]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
}
