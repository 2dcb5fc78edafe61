"""A position in a script's text, for the parsers."""

from __future__ import annotations

import re

from spvguard.model.errors import SetupError
from spvguard.workflows.sync.interpreter import Nesting


class ScriptSyntaxError(SetupError):
    pass


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.nesting = Nesting()
        self._counted = 0
        self._line = 1

    def sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.position)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.position = found.end()
        return found

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        """Raises ScriptSyntaxError."""
        if found := self.take(pattern):
            return found
        raise ScriptSyntaxError(f"line {self.line()} is not understood: expected {what}")

    def is_at_end(self) -> bool:
        return self.position >= len(self.text)

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return self._line
