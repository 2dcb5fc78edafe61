import subprocess

from spvguard.engine.rule_groups import GROUPS
from spvguard.model.settings import Reported, Settings
from spvguard.validation.validator import validate

ALL_HAZARDS = Settings(reported=Reported(turned_on=frozenset(GROUPS["hazards"])))


def compile_all(folder, texts, *flags):
    """The modules by name. Names are like `a.frag` or `a.frag.hlsl`, and all end alike.

    One process compiles them all, because glslc takes far longer to start than to compile.
    """
    for name, text in texts.items():
        (folder / name).write_text(text)
    _, stage, *language = next(iter(texts)).split(".")
    stages = [f"-fshader-stage={stage}"] if language else []
    command = ["glslc", "-c", *stages, "--target-env=vulkan1.2", *flags, *texts]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    # glslc keeps the suffixes of the six classic stages in its output's name, and drops others.
    modules = {path.name.split(".")[0]: path.read_bytes() for path in folder.glob("*.spv")}
    return {name: modules[name.split(".")[0]] for name in texts}


def compiled(folder, name, text, *flags):
    return compile_all(folder, {name: text}, *flags)[name]


def hazards_in(module):
    found = validate(module, ALL_HAZARDS)
    assert [diagnostic for diagnostic in found if diagnostic.severity == "error"] == []
    return [
        diagnostic
        for diagnostic in found
        if diagnostic.rule in (*GROUPS["hazards"], "store-non-writable")
    ]


def findings_in(folder, name, text, *flags):
    return hazards_in(compiled(folder, name, text, *flags))
