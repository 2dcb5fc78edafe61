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
                    # Compiled, `len` needs no call.
                    if not (len(broken) and subject in broken):
                        check(cx, subject)
            except Exception as problem:
                self._note_failure(check, subject, problem)
            if state.target_was_read:
                self._keep_for_targets(check, subjects, known)

    def run_one(self, checks: list[Check], subject: object) -> None:
        """Like `run`, without the cost of a list for each declaration."""
        state = self.state
        for check in checks:
            if len(state.broken) and subject in state.broken:
                return
            known = len(state.findings)
            try:
                check(self.cx, subject)
            except Exception as problem:
                self._note_failure(check, subject, problem)
            if state.target_was_read:
                self._keep_for_targets(check, [subject], known)

    def findings(self) -> list[Finding]:
        return self.state.findings + self.target_findings

    def _note_failure(self, check: Check, subject: object, problem: Exception) -> None:
        if reraise:
            raise problem
        place = subject if isinstance(subject, Instruction) else None
        name = getattr(check, "__name__", type(check).__name__)
        message = f"the check {name} failed: {problem!r}"
        self.state.findings.append(Finding(INTERNAL_ERROR, place, message))

    def _keep_for_targets(self, check: Check, subjects: list[Any], start: int) -> None:
        """Its findings, from `start` on, become the target's own. Rejections hold for all."""
        self.state.target_was_read = False
        self.target_jobs.append((check, subjects))
        if len(self.state.findings) == start:
            return
        newest = self.state.findings[start:]
        del self.state.findings[start:]
        self.state.harmless_count = min(self.state.harmless_count, start)
        for finding in newest:
            (self.state.findings if finding.is_rejection else self.target_findings).append(finding)
