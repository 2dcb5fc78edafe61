"""Turns the words of a shell script into arguments: braces, variables, splitting and globs."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Final

from spvguard.workflows.sync.arithmetic import calculated
from spvguard.workflows.sync.interpreter import Interpreter
from spvguard.workflows.sync.shell.syntax import (
    Arithmetic,
    Parameter,
    ShellNode,
    Substitution,
    Text,
    Word,
    WordPart,
)
from spvguard.workflows.sync.steps import is_known, unknown

_BRACES: Final = r"\{([^{},]*,[^{}]*)\}|\{([0-9]{1,4})\.\.([0-9]{1,4})\}"
_LONGEST_TRIMMED: Final = 4096


class WordExpander(Interpreter):
    def output_of(self, body: ShellNode) -> str:
        raise NotImplementedError

    def arguments(self, words: Sequence[Word]) -> list[str]:
        return [
            argument
            for word in words
            for choice in self._without_braces(word)
            for field in self._fields(choice)
            for argument in self._globbed(field)
        ]

    def string(self, word: Word) -> str:
        """The value of a word that is neither split nor taken for a glob."""
        return self.charged("".join(" ".join(self._values(part)) for part in word))

    def pattern(self, word: Word) -> str:
        return _as_pattern([Text(self.string((part,)), _is_quoted(part)) for part in word])

    def _without_braces(self, word: Word) -> Iterator[Word]:
        pending = [_joined(word)]
        while pending:
            word = pending.pop()
            self.files.spend(len(word))
            for index, part in enumerate(word):
                is_open = isinstance(part, Text) and not part.is_quoted
                if is_open and (braces := re.search(_BRACES, self.string((part,)))):
                    numbers = range(int(braces[2] or 0), int(braces[3] or 0) + 1)
                    choices = braces[1].split(",") if braces[1] else list(map(str, numbers))
                    before, after = braces.string[: braces.start()], braces.string[braces.end() :]
                    texts = [self.charged(before + choice + after) for choice in choices[::-1]]
                    pending += [(*word[:index], Text(t, False), *word[index + 1 :]) for t in texts]
                    break
            else:
                yield word

    def _fields(self, word: Word) -> list[list[Text]]:
        fields: list[list[Text]] = [[]]
        for part in word:
            pieces = self._values(part)
            if not (isinstance(part, Text) or _is_quoted(part)):
                blanks = self.state.variables.get("IFS", " \t\n").replace("\\n", "\n") or "\0"
                pieces = re.split(f"[{re.escape(blanks)}]+", blanks[0].join(pieces))
            for number, piece in enumerate(pieces):
                if number:
                    fields.append([])
                if self.charged(piece) or _is_quoted(part):
                    fields[-1].append(Text(piece, _is_quoted(part)))
        return [field for field in fields if field]

    def _globbed(self, field: Sequence[Text]) -> list[str]:
        text = "".join(piece.text for piece in field)
        is_glob = any(not piece.is_quoted and re.search(r"[*?\[]", piece.text) for piece in field)
        if not (is_glob and is_known(text)):
            return [text]
        # Without a match, the pattern stays unless `nullglob` is set. Either way it names no file.
        return self.files.matches(self.state.folder, _as_pattern(field)) or [text]

    def _values(self, part: WordPart) -> list[str]:
        if isinstance(part, Substitution):
            return [self.output_of(part.body).rstrip("\n")]
        if isinstance(part, Arithmetic):
            return [calculated(self.string(part.expression), self.state.variables)]
        if not isinstance(part, Parameter):
            return [part.text] if isinstance(part, Text) else []
        index = None if part.index is None else self.string(part.index)
        values = self._look_up(part, index)
        is_set = values is not None and (any(values) or not part.operator.startswith(":"))
        operator = part.operator.removeprefix(":")
        if operator in ("-", "=") and not is_set:
            values = [self.string(part.operand)]
            if operator == "=":
                self.state.variables[part.name] = values[0]
        elif operator == "+":
            values = [self.string(part.operand)] if is_set else []
        elif values is None:
            values = [unknown(part.name)]
        elif part.operator and operator not in ("-", "=", "?"):
            values = [self._edited(value, part) for value in values]
        if part.prefix == "#":
            return [str(len(values) if index in ("@", "*") else len("".join(values)))]
        return [" ".join(values)] if "*" in (part.name, index) else values

    def _look_up(self, part: Parameter, index: str | None) -> list[str] | None:
        """None for what comes from the environment."""
        name, state = part.name, self.state
        if name in ("@", "*"):
            return list(state.arguments[1:])
        if name == "BASH_SOURCE" or re.fullmatch("[0-9]{1,4}", name):
            number = 0 if name == "BASH_SOURCE" else int(name)
            value = list(state.arguments[number : number + 1])
            return value or ([""] if state.has_known_arguments else None)
        if name == "#" and state.has_known_arguments:
            return [str(len(state.arguments) - 1)]
        if name == "PWD" and state.folder:
            return [state.folder.as_posix()]
        if (array := state.arrays.get(name)) is not None:
            if index in ("@", "*"):
                return list(array if part.prefix == "!" else array.values())
            key = index or "0"
            return (
                [array.get(key, array.get(state.variables.get(key, ""), ""))]
                if is_known(key)
                else None
            )
        return [state.variables[name]] if name in state.variables and part.prefix != "!" else None

    def _edited(self, value: str, part: Parameter) -> str:
        operator, operand = part.operator, self.string(part.operand)
        if operator in ("^^", ",,"):
            return value.upper() if operator == "^^" else value.lower()
        if not is_known(value + operand) or len(value) > _LONGEST_TRIMMED:
            return unknown(part.name)
        if operator[0] in "#%":
            self.files.spend(len(value) // 4)
            return _trimmed(value, operator, self.pattern(part.operand))
        old, _, new = operand.partition("/")
        if operator[0] == "/" and old and not re.search(r"[*?\[]|^[#%]", old):
            self.files.spend(len(new) * len(value) // 64)
            return value.replace(old, new, 1 if operator == "/" else -1)
        if operator == ":" and (span := re.fullmatch(r" *(-?\d{1,4})?(?::(-?\d{1,4}))?", operand)):
            return value[int(span[1] or 0) :][: int(span[2]) if span[2] else None]
        return unknown(part.name)


def _trimmed(value: str, operator: str, pattern: str) -> str:
    lengths = range(len(value) + 1)
    for length in reversed(lengths) if operator in ("##", "%%") else lengths:
        cut = length if operator[0] == "#" else len(value) - length
        head, tail = value[:cut], value[cut:]
        if fnmatchcase(head if operator[0] == "#" else tail, pattern):
            return tail if operator[0] == "#" else head
    return value


def _joined(word: Word) -> Word:
    """With adjacent unquoted texts as one, so that braces can span them."""
    parts: list[WordPart] = []
    for part in word:
        last = parts[-1] if parts else None
        if isinstance(part, Text) and isinstance(last, Text) and part.is_quoted == last.is_quoted:
            parts[-1] = Text(last.text + part.text, part.is_quoted)
        else:
            parts.append(part)
    return tuple(parts)


def _is_quoted(part: WordPart) -> bool:
    return isinstance(part, Text | Parameter | Substitution) and part.is_quoted


def _as_pattern(pieces: Sequence[Text]) -> str:
    return "".join(glob.escape(piece.text) if piece.is_quoted else piece.text for piece in pieces)
