import subprocess

from spvguard.engine.rule_groups import GROUPS
from spvguard.model.settings import Reported, Settings
from spvguard.validation.validator import validate

ALL_HAZARDS = Settings(reported=Reported(turned_on=frozenset(GROUPS["hazards"])))


def compiled(folder, name, text, *flags):
    """`name` is like `a.frag` or `a.frag.hlsl`."""
    (folder / name).write_text(text)
    stage = [f"-fshader-stage={name.split('.')[1]}"] if name.endswith(".hlsl") else []
    command = ["glslc", *stage, "--target-env=vulkan1.2", *flags, name, "-o", "-"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def findings_in(folder, name, text, *flags):
    found = validate(compiled(folder, name, text, *flags), ALL_HAZARDS)
    assert [each for each in found if each.severity == "error"] == []
    return [each for each in found if each.rule in (*GROUPS["hazards"], "store-non-writable")]
