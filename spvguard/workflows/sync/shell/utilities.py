"""What the programs print that scripts use to name files. None of them is started."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Final

from spvguard.workflows.sync.interpreter import NO, YES, Interpreter, Truth
from spvguard.workflows.sync.shell.conditions import Expression, plain_regex
from spvguard.workflows.sync.steps import is_known

#: The lines that a program prints; None if that cannot be told.
Lines = list[str] | None
_FIND_TESTS: Final = ("-name", "-iname", "-path", "-ipath", "-wholename", "-type")
_FIND_OPTIONS: Final = ("-maxdepth", "-mindepth", "-printf")


def printed(shell: Interpreter, words: Sequence[str], given: Lines) -> Lines:
    """`given` is its standard input."""
    name, options = words[0], [word for word in words[1:] if word.startswith("-")]
    operands = [word for word in words[1:] if not word.startswith("-")]
    if name == "echo":
        return [" ".join(word for word in words[1:] if word not in ("-n", "-e"))]
    if name in ("which", "type") or list(words[:2]) == ["command", "-v"]:
        return operands
    if name in ("sort", "uniq"):
        return None if operands else given
    if name == "grep":
        return _grep("".join(options), operands, given)
    if list(words) == ["git", "rev-parse", "--show-toplevel"]:
        return [shell.files.bounds.as_posix()]
    if name == "seq" and re.fullmatch(r"(\d{1,4} )?\d{1,4}", " ".join(words[1:])):
        first, last = ["1", *operands][-2:]
        return [str(number) for number in range(int(first), int(last) + 1)]
    if name == "basename" and operands:
        suffix = words[2] if "-s" in options else "".join(operands[1:2])
        path = operands[-1] if "-s" in options else operands[0]
        return [posixpath.basename(path.rstrip("/")).removesuffix(suffix)]
    if name == "dirname" and all(is_known(posixpath.basename(path)) for path in operands):
        return [posixpath.dirname(path.rstrip("/")) or "." for path in operands]
    return _about_files(shell, name, options, operands)


def _about_files(shell: Interpreter, name: str, options: list[str], operands: list[str]) -> Lines:
    if name not in ("pwd", "realpath", "readlink", "ls", "cat"):
        return None
    files, lines = shell.files, []
    for operand in operands or ["."]:
        path = files.locate(shell.state.folder, operand)
        if path is None or not path.is_relative_to(files.bounds):
            return None
        if name == "cat":
            if not files.snapshot.is_file(path):
                return None
            lines += shell.charged(files.text(path)).splitlines()
        elif name != "ls":
            lines.append(path.as_posix())
        elif not set(options) <= {"-1", "-d"}:
            return None
        elif files.snapshot.is_folder(path) and "-d" not in options:
            lines += [entry for entry in files.listing(path) if not entry.startswith(".")]
        elif files.snapshot.exists(path):
            lines.append(operand)
    return None if any(option.startswith("--relative") for option in options) else lines


def _grep(options: str, operands: list[str], given: Lines) -> Lines:
    if given is None or len(operands) != 1 or not set(options) <= set("-viEeq"):
        return None
    text = operands[0] if "E" in options else re.sub(r"\\([|()])", r"\1", operands[0])
    pattern = plain_regex(text, re.IGNORECASE if "i" in options else 0)
    return pattern and [line for line in given if bool(pattern.search(line)) != ("v" in options)]


class Find:
    """One run of `find`."""

    def __init__(self, shell: Interpreter, start: Callable[[Sequence[str]], object]) -> None:
        """`start` takes the commands of -exec."""
        self._shell = shell
        self._start = start
        self._lines: list[str] = []
        self._is_understood = True
        self._name, self._is_folder = "", False
        self._pruned: list[str] = []

    def run(self, arguments: Sequence[str]) -> Lines:
        words = [word for word in arguments if word not in ("-L", "-H", "-P")]
        count = next((n for n, word in enumerate(words) if re.match("[-(!]", word)), len(words))
        tops, words = words[:count] or ["."], words[count:]
        if not {"-print", "-print0", "-printf", "-exec"}.intersection(words):
            words = ["(", *words, ")", "-print"]
        depths = {
            option: int(value)
            for option, value in pairwise(words)
            if option.endswith("depth") and re.fullmatch("[0-9]{1,4}", value)
        }
        files = self._shell.files
        for top in tops:
            folder = files.locate(self._shell.state.folder, top)
            if folder is None or not folder.is_relative_to(files.bounds):
                return None
            for below, self._is_folder in sorted(files.walk(folder)):
                self._name = posixpath.join(top, below)
                depth = below.count("/") + 1
                is_in_reach = depths.get("-mindepth", 0) <= depth <= depths.get("-maxdepth", depth)
                if is_in_reach and not self._name.startswith(tuple(self._pruned)):
                    files.spend(len(words) // 4)
                    Expression(words, self._term).value()
                if not self._is_understood:
                    return None
        return self._lines

    def _term(self, pending: list[str], counts: bool) -> Truth:
        word = pending.pop()
        value = pending.pop() if pending and word in (*_FIND_TESTS, *_FIND_OPTIONS) else ""
        if word in _FIND_TESTS:
            return self._passes(word, value)
        if word == "-exec":
            command = []
            while pending and (argument := pending.pop()) not in (";", "+"):
                command.append(argument.replace("{}", self._name))
            if counts:
                self._start(command)
        elif word in ("-print", "-print0") or re.fullmatch(r"%[fp]\\[n0]", value):
            name = posixpath.basename(self._name) if value.startswith("%f") else self._name
            self._lines += [name] * counts
        elif word == "-prune":
            self._pruned += [f"{self._name}/"] * counts
        elif not word.endswith("depth"):
            self._is_understood = False
            return NO
        return YES

    def _passes(self, test: str, value: str) -> Truth:
        if test == "-type":
            return Truth(("d" if self._is_folder else "f") in value)
        name = posixpath.basename(self._name) if test in ("-name", "-iname") else self._name
        fold = str.lower if test.startswith("-i") else str
        return Truth(fnmatchcase(fold(name), fold(value)))
