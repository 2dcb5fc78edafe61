"""The values over which the forms of `for` in a batch file run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from spvguard.workflows.sync.interpreter import Interpreter
from spvguard.workflows.sync.steps import is_known, unknown


def loop_values(batch: Interpreter, options: str, items: str) -> Iterator[list[str]]:
    """For each turn, the values of the loop's variables. Only `/f` can have several."""
    flags = set(re.findall(r"(?i)(?<!\S)/([dflr])(?![^\s\"])", options.lower()))
    operand = re.sub(r"(?i)(?<!\S)/[dflr](?![^\s\"])", "", options).strip().strip('"')
    if "f" in flags:
        for line in _lines(batch, items.strip()):
            yield _fields(line, operand) if is_known(line) else [line] * 4
    elif "l" in flags:
        numbers = [int(number) for number in re.findall(r"-?\d{1,6}", items)]
        if len(numbers) == 3 and numbers[1] and is_known(items):
            first, step, last = numbers
            yield from ([str(n)] for n in range(first, last + (1 if step > 0 else -1), step))
        else:
            yield [unknown("counter")]
    else:
        for folder in _folders_below(batch, operand) if "r" in flags else [""]:
            for item in _items(items):
                yield from ([name] for name in _matches(batch, folder, item, "d" in flags))


def _items(text: str) -> list[str]:
    return re.findall(r'(?:"[^"]*"|[^\s,;="^])+', text)


def _folders_below(batch: Interpreter, top: str) -> list[str]:
    """Each ends in a slash."""
    folder = batch.files.locate(batch.state.folder, top)
    if folder is None:
        return [unknown("folder") + "/"]
    below = sorted(name for name, is_folder in batch.files.walk(folder) if is_folder)
    return [f"{Path(folder, name).as_posix()}/" for name in ["", *below]]


def _matches(batch: Interpreter, folder: str, item: str, wants_folders: bool | None) -> list[str]:
    files, state = batch.files, batch.state
    pattern = folder + item.replace('"', "").replace("\\", "/")
    if not re.search("[*?]", item) or files.locate(state.folder, pattern) is None:
        return [pattern if folder else item]
    pattern = re.sub(r"\*\.\*$|\*\*+", "*", pattern.replace("[", "[[]"))
    return [
        name
        for name in files.matches(state.folder, pattern, ignores_case=True)
        if wants_folders in (None, batch.exists(name, wants_folder=True).holds)
    ]


def _lines(batch: Interpreter, source: str) -> list[str]:
    if source.startswith('"'):
        return [source.strip('"')]
    listing = re.fullmatch(r"(?i)['`]\s*dir\s+([^|]*?)(?:2\^?>.*)?['`]", source)
    if listing and "/b" in listing[1].lower():
        return _dir(batch, _items(listing[1]))
    if program := re.match(r"(?i)['`]\s*where\s+([\w.]+)", source):
        return [program[1]]
    path = batch.files.locate(batch.state.folder, source)
    if path and batch.files.may_follow(path):
        return [line for line in batch.charged(batch.files.text(path)).split("\n") if line.strip()]
    return [unknown("output")]


def _dir(batch: Interpreter, words: list[str]) -> list[str]:
    """What `dir /b` prints."""
    flags = {word.lower().replace(":", "") for word in words if re.fullmatch(r"/[\w:-]{1,4}", word)}
    wants_folders = True if "/ad" in flags else False if "/a-d" in flags else None
    found = []
    for word in [word for word in words if not re.fullmatch(r"/[\w:-]{1,4}", word)] or ["*"]:
        name = word.replace('"', "").replace("\\", "/")
        is_folder = batch.exists(name, wants_folder=True).holds
        top, pattern = (name, "*") if is_folder else posixpath.split(name)
        if "/s" in flags:
            for folder in _folders_below(batch, top):
                found += _matches(batch, folder, pattern, wants_folders)
        else:
            names = _matches(batch, posixpath.join(top, ""), pattern, wants_folders)
            found += [posixpath.basename(n) if is_known(n) else n for n in names]
    return found


def _fields(line: str, options: str) -> list[str]:
    delimiters = re.search(r"(?i)delims=(.*?)(?= tokens=| eol=| skip=|$)", options)
    blanks = delimiters[1] if delimiters else " \t"
    tokens = re.search(r"(?i)tokens=([\d,*-]+)", options)
    wanted = tokens[1] if tokens else "1"
    numbers = [
        number
        for first, last in re.findall(r"(\d\d?)(?:-(\d\d?))?", wanted)[:26]
        for number in range(int(first), int(last or first) + 1)
    ]
    count, line = max(numbers, default=0), line.lstrip(blanks)
    fields = (
        re.split(f"[{re.escape(blanks)}]+", line, maxsplit=count) if blanks and count else [line]
    )
    fields += [""] * (count + 1)
    return [fields[number - 1] for number in numbers] + [fields[count]] * ("*" in wanted)
