"""Sets up what a task needs, in .venv and .tools, and runs it. Needs only Python itself.

python tools/dev.py example        check the shaders in examples/
python tools/dev.py test [ARGS]    run the tests; ARGS go to pytest
python tools/dev.py lint           ruff, mypy, the import layers, and the generated files
python tools/dev.py generate       write the generated files again
python tools/dev.py run COMMAND    any command, with all of that on PATH
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
VENV_BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CONDA_PREFIX = "Library" if os.name == "nt" else ""

# Apart, because the compilers bring an older spirv-val with them.
REFERENCE_PROGRAMS = {
    "validator": ["spirv-tools=2026.4"],
    "compilers": ["spirv-headers=1.4.350.0", "glslang", "shaderc"],
}
GRAMMAR = TOOLS / "compilers" / CONDA_PREFIX / "include/spirv/unified1"
GENERATORS = [
    ["tools.generate_grammar", str(GRAMMAR)],
    ["tools.generate_device"],
    ["tools.generate_index"],
    ["tools.generate_docs"],
    ["tools.generate_coverage"],
]


def run(*command: str) -> None:
    folders = [VENV_BIN, *(TOOLS / name / CONDA_PREFIX / "bin" for name in REFERENCE_PROGRAMS)]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    program = shutil.which(command[0], path=path) or command[0]
    # The tests start spvguard hundreds of times, and it should be compiled only once.
    env = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    code = subprocess.call([program, *command[1:]], cwd=ROOT, env=env)
    if code:
        sys.exit(code)


def once(mark: Path, wanted: str, *commands: list[str]) -> None:
    """Run the commands unless they already succeeded for the same wish."""
    if not mark.exists() or mark.read_text(encoding="utf-8") != wanted:
        for command in commands:
            run(*command)
        mark.write_text(wanted, encoding="utf-8")


def install_package(extras: str = "") -> None:
    once(VENV / "created", "", [sys.executable, "-m", "venv", str(VENV)])
    install = ["python", "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e"]
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    once(VENV / f"installed{extras}", project, [*install, f".{extras}"])


def install_everything() -> None:
    install_package("[test,lint]")
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None:
        sys.exit("The reference programs come from conda-forge: install micromamba or conda.")
    for name, packages in REFERENCE_PROGRAMS.items():
        create = [conda, "create", "-q", "-y", "-p", str(TOOLS / name), "-c", "conda-forge"]
        once(TOOLS / name / "installed", " ".join(packages), [*create, *packages])


def main(task: str = "", *arguments: str) -> None:
    if task == "example":
        install_package()
        run("spvguard", "check", "examples", *arguments)
        return
    generators = [["python", "-m", *each] for each in GENERATORS]
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    tasks = {
        "test": [["pytest", "-q", "-n", "auto", "--dist", "loadgroup", *arguments]],
        "lint": linters + [[*each, "--check"] for each in generators],
        "generate": generators,
        "run": [list(arguments or ["spvguard", "--version"])],
    }
    if task not in tasks:
        sys.exit(__doc__)
    install_everything()
    for command in tasks[task]:
        run(*command)


if __name__ == "__main__":
    main(*sys.argv[1:])
