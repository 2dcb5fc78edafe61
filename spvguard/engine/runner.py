"""The runner of all module, device and pipeline checks."""

from __future__ import annotations

from typing import Any, final

from spvguard.engine.context import Finding, PassState
from spvguard.engine.input_rules import INTERNAL_ERROR
from spvguard.engine.registry import Check
from spvguard.spirv.instruction import Instruction

#: Tests set this, so that a check that raises shows its traceback.
reraise = False

#: A check, and the subjects that it is to see.
Job = tuple[Check, list[Any]]


@final
class Runner:
    def __init__(self, cx: object, state: PassState) -> None:
        self.cx = cx
        self.state = state
        #: The jobs that read the target, and their findings, which `state` no longer holds.
        self.target_jobs: list[Job] = []
        self.target_findings: list[Finding] = []

    def run(self, checks: list[Check], subjects: list[Any]) -> None:
        """A check that raises becomes an internal error that names it. The others still run."""
        cx, state = self.cx, self.state
        findings, broken = state.findings, state.broken
        for check in checks:
            known = len(findings)
            try:
                for subject in subjects:
                    if not (broken and subject in broken):
                        check(cx, subject)
            except Exception as problem:
                if reraise:
                    raise
                findings.append(_internal_error(check, subject, problem))
            if state.target_was_read:
                state.target_was_read = False
                self.target_jobs.append((check, subjects))
                if len(findings) > known:
                    self._set_aside(known)

    def findings(self) -> list[Finding]:
        return self.state.findings + self.target_findings

    def _set_aside(self, start: int) -> None:
        """Move the newest findings to the target's own, except rejections, which hold for all."""
        newest = self.state.findings[start:]
        del self.state.findings[start:]
        self.state.harmless_count = min(self.state.harmless_count, start)
        for finding in newest:
            (self.state.findings if finding.is_rejection else self.target_findings).append(finding)


def _internal_error(check: Check, subject: object, problem: Exception) -> Finding:
    place = subject if isinstance(subject, Instruction) else None
    name = getattr(check, "__name__", type(check).__name__)
    return Finding(INTERNAL_ERROR, place, f"the check {name} failed: {problem!r}")
