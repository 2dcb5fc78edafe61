import subprocess
from array import array

import pytest

from spvguard.engine.targets import newest_spirv, targets
from spvguard.spirv import assembler, decoder
from tests.rules import snapshots
from tests.rules.cases import FOLDER, all_cases, diagnostics_of, settings_of

VALID = [case for case in all_cases() if not case.expected]


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.id)
def test_findings_are_the_expected_ones(case):
    diagnostics = diagnostics_of(case)
    found = {(d.line, d.vuid[-5:] if d.vuid else d.rule) for d in diagnostics}
    text = snapshots.render(diagnostics)
    assert found == case.expected, text
    recorded = snapshots.recorded(snapshots.snapshot_path(case.path)).get(case.id, "")
    assert text == recorded, snapshots.HOW_TO_UPDATE.format(case.path)


def test_snapshots_hold_only_existing_cases():
    existing = {(snapshots.snapshot_path(case.path), case.id) for case in all_cases()}
    paths = FOLDER.rglob("snapshots/*.txt")
    recorded = {(path, id) for path in paths for id in snapshots.recorded(path)}
    assert recorded <= existing, snapshots.HOW_TO_UPDATE.format(FOLDER)


@pytest.mark.parametrize("case", VALID, ids=lambda case: case.id)
def test_spirv_val_accepts_the_valid_cases(case):
    settings = settings_of(case)
    words = assembler.assemble(case.text, settings.spirv_version or newest_spirv(settings)).words
    target = targets(settings, decoder.decode_words(words))[0]
    flags = [f"--{switch}" for switch in (target if target.device else settings).options.switches]
    done = subprocess.run(
        ["spirv-val", "--target-env", target.env.name, *flags, "-"],
        input=array("I", words).tobytes(),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
