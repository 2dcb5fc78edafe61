"""Runs mutants of the rule cases through the validator: python -m fuzz.mutants FOLDER"""

import argparse
import gc
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

from fuzz import harnesses, seeds
from fuzz.findings import Findings
from fuzz.mutation import mutate
from spvguard.engine import registry
from spvguard.model.settings import Settings
from spvguard.spirv.module import Module


def run(
    parents: Sequence[tuple[Module, Settings]], count: int, seed: int, findings: Findings
) -> Counter[str]:
    """Checks every second mutant against devices too. Counts how often each rule fired first."""
    random = Random(seed)
    outcomes: Counter[str] = Counter()

    def check(settings: Settings, data: bytes) -> None:
        diagnostics = harnesses.diagnose(data, settings)
        outcome = diagnostics[0].rule if diagnostics else "valid"
        outcomes[outcome] += 1
        # Reports take longer than the checks, so only the first few of each kind are rendered.
        if outcomes[outcome] <= 2:
            harnesses.render(diagnostics)

    for number in range(count):
        parent, settings = random.choice(parents)
        chosen = harnesses.with_devices(settings) if number % 2 else settings
        remark = f"{settings.target_env} {settings.options} {[p.name for p in chosen.profiles]}"
        findings.attempt(partial(check, chosen), mutate(parent, random), remark)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets an input and a traceback for each finding")
    parser.add_argument("--count", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    registry.load_all()
    parents, findings = seeds.modules(), Findings(arguments.folder)
    gc.freeze()
    outcomes = run(parents, arguments.count, arguments.seed, findings)
    print(f"{arguments.count} mutants, {outcomes['valid']} of them valid;", end=" ")
    print(f"{len(outcomes.keys() - {'valid'})} rules fired first; {len(findings.names)} findings")
    return int(bool(findings.names))


if __name__ == "__main__":
    sys.exit(main())
