"""Which diagnostics are reported, and with which severity."""

from collections.abc import Iterable
from typing import NamedTuple

from spvguard.engine import input_rules
from spvguard.model.diagnostic import ERROR, OFF, WARNING, Diagnostic


def keys_of(diagnostic: Diagnostic) -> tuple[str, str]:
    """Its VUID's number, if it has one, and its rule's id."""
    return diagnostic.vuid[-5:] if diagnostic.vuid else "", diagnostic.rule


class Policy(NamedTuple):
    """The sets hold rule ids and VUID numbers."""

    ignore: frozenset[str] = frozenset()
    warn: frozenset[str] = frozenset()
    error: frozenset[str] = frozenset()
    error_on_warning: bool = False

    def apply(self, diagnostics: Iterable[Diagnostic]) -> tuple[list[Diagnostic], list[Diagnostic]]:
        """The diagnostics to report, with their final severity, and those that `ignore` mutes."""
        kept, muted = [], []
        for diagnostic in diagnostics:
            keys = keys_of(diagnostic)
            severity = self._severity(keys, diagnostic.severity)
            if diagnostic.rule in input_rules.IDS:
                kept.append(diagnostic)
            elif severity != OFF and not self.ignore.isdisjoint(keys):
                muted.append(diagnostic)
            elif severity != OFF:
                kept.append(
                    diagnostic._replace(severity=ERROR if self.error_on_warning else severity)
                )
        return kept, muted

    def is_error(self, diagnostic: Diagnostic) -> bool:
        """Whether it is still an error once the policy is applied."""
        kept, _ = self.apply([diagnostic])
        return any(diagnostic.severity == ERROR for diagnostic in kept)

    def _severity(self, keys: tuple[str, str], default: str) -> str:
        """A VUID is more specific than the id of its rule, so it comes first."""
        for key in keys:
            if key in self.error:
                return ERROR
            if key in self.warn:
                return WARNING
        return default
