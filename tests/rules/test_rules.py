import subprocess
from array import array

import pytest

from spvguard.engine.targets import newest_spirv, targets
from spvguard.spirv import assembler, decoder
from tests.rules.cases import all_cases, diagnostics_of, settings_of

VALID = [case for case in all_cases() if not case.expected]


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.id)
def test_findings_are_the_expected_ones(case):
    diagnostics = diagnostics_of(case)
    found = {(d.line, d.vuid[-5:] if d.vuid else d.rule) for d in diagnostics}
    assert found == case.expected, "\n".join(
        f"{d.line}: {d.rule}: {d.message}" for d in diagnostics
    )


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
