"""Sets up what a task needs, in .venv and .tools, and runs it. Needs only Python itself.

python tools/dev.py example        check the shaders in examples/
python tools/dev.py test [ARGS]    run the tests; ARGS go to pytest
python tools/dev.py lint           ruff, mypy, the import layers, and the generated files
python tools/dev.py generate       write the generated files again
python tools/dev.py run COMMAND    any command, with all of that on PATH

python tools/dev.py compiled [test [ARGS] | run COMMAND]
                                   the same on the compiled build, which takes minutes to make
python tools/dev.py windows [test [ARGS] | run COMMAND]
                                   the same on a Windows Python, from Linux through Wine
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
COMPILED = TOOLS / "compiled"
HLSL_COMPILERS = TOOLS.resolve() / "hlsl"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
CONDA_PREFIX = "Library" if os.name == "nt" else ""
PIP_INSTALL = ["python", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
PYTEST = ["pytest", "-q", "-n", "auto", "--dist", "loadgroup"]

# Apart, because the compilers bring an older spirv-val with them.
REFERENCE_PROGRAMS = {
    "validator": ["spirv-tools=2026.4"],
    "compilers": ["spirv-headers=1.4.350.0", "glslang", "shaderc"],
    **({} if os.name == "nt" else {"editors": ["nvim", "helix"]}),
}
GRAMMAR = TOOLS / "compilers" / CONDA_PREFIX / "include/spirv/unified1"
GENERATORS = [
    ["tools.generate_grammar", str(GRAMMAR)],
    ["tools.generate_device"],
    ["tools.generate_index"],
    ["tools.generate_docs"],
    ["tools.generate_coverage"],
]


def run(*command: str, venv: Path = VENV, variables: dict[str, str] | None = None) -> None:
    references = [TOOLS / name / CONDA_PREFIX / "bin" for name in REFERENCE_PROGRAMS]
    folders = [venv / SCRIPTS, *references, HLSL_COMPILERS / "bin"]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    program = shutil.which(command[0], path=path) or command[0]
    # The tests start spvguard hundreds of times, and it should be compiled only once.
    env = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": ""} | (variables or {})
    code = subprocess.call([program, *command[1:]], cwd=ROOT, env=env)
    if code:
        sys.exit(code)


def is_done(mark: Path, wanted: str) -> bool:
    return mark.exists() and mark.read_text(encoding="utf-8") == wanted


def once(mark: Path, wanted: str, *commands: list[str]) -> None:
    """Run the commands unless they already succeeded for the same wish."""
    if not is_done(mark, wanted):
        for command in commands:
            run(*command)
        mark.write_text(wanted, encoding="utf-8")


def install_package(extras: str = "") -> None:
    once(VENV / "created", "", [sys.executable, "-m", "venv", str(VENV)])
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    once(VENV / f"installed{extras}", project, [*PIP_INSTALL, "-e", f".{extras}"])


def install_compiled() -> None:
    """Build the wheel and install it in an environment of its own, unless that is current."""
    sources = ["setup.py", "pyproject.toml", "spvguard/**/*.py", "integrations/*/spvguard*"]
    contents = [path.read_bytes() for source in sources for path in sorted(ROOT.glob(source))]
    wanted = hashlib.sha256(b"\0".join(contents)).hexdigest()
    mark = COMPILED / "installed"
    if is_done(mark, wanted):
        return
    run(sys.executable, "-m", "venv", "--clear", str(COMPILED))
    run(*PIP_INSTALL, "build", venv=COMPILED)
    build = ["python", "-m", "build", "--quiet", "--outdir", str(COMPILED / "dist")]
    run(*build, venv=COMPILED, variables={"SPVGUARD_COMPILE": "1"})
    (wheel,) = COMPILED.glob("dist/*.whl")
    run(*PIP_INSTALL, f"{wheel}[test]", venv=COMPILED)
    # The checkout comes last on the path: it supplies tests and tools, but not spvguard.
    (installed,) = COMPILED.glob("**/site-packages/spvguard")
    installed.with_name("checkout.pth").write_bytes(os.fsencode(ROOT))
    mark.write_text(wanted, encoding="utf-8")


def conda() -> str:
    found = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if found is None:
        sys.exit("The reference programs come from conda-forge: install micromamba or conda.")
    return found


def apt_install(*packages: str) -> bool:
    """False if this user cannot install Debian's packages."""
    if not shutil.which("apt-get") or os.geteuid():
        return False
    install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages]
    run("apt-get", "update", "-qq")
    run(*install, variables={"DEBIAN_FRONTEND": "noninteractive"})
    return True


def install_hlsl_compilers(venv: Path = VENV) -> None:
    run("python", "-m", "tools.hlsl_compilers", venv=venv)


def install_references() -> None:
    for name, packages in REFERENCE_PROGRAMS.items():
        create = [conda(), "create", "-q", "-y", "-p", str(TOOLS / name), "-c", "conda-forge"]
        once(TOOLS / name / "installed", " ".join(packages), [*create, *packages])


def compiled(task: str = "test", *arguments: str) -> None:
    tasks = {
        "test": [*PYTEST, "-o", "pythonpath=", *arguments],
        "run": list(arguments or ["spvguard", "--version"]),
    }
    if task not in tasks:
        sys.exit(__doc__)
    install_references()
    install_compiled()
    install_hlsl_compilers(COMPILED)
    variables = {"PYTHONSAFEPATH": "1", "PYTHONPATH": "", "SPVGUARD_EXPECT_COMPILED": "1"}
    run(*tasks[task], venv=COMPILED, variables=variables)


def windows(task: str = "test", *arguments: str) -> None:
    if task not in ("test", "run"):
        sys.exit(__doc__)
    if sys.platform != "linux":
        sys.exit("This task runs Wine on Linux. On Windows, use the tasks `test` and `run`.")
    install_package()
    install_references()
    run("python", "-m", "tools.wine", task, *arguments)


def main(task: str = "", *arguments: str) -> None:
    if task in ("compiled", "windows"):
        (compiled if task == "compiled" else windows)(*arguments)
        return
    if task == "example":
        install_package()
        run("spvguard", "check", "examples", *arguments)
        return
    generators = [["python", "-m", *generator] for generator in GENERATORS]
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    tasks = {
        "test": [[*PYTEST, *arguments]],
        "lint": linters + [[*generator, "--check"] for generator in generators],
        "generate": generators,
        "run": [list(arguments or ["spvguard", "--version"])],
    }
    if task not in tasks:
        sys.exit(__doc__)
    install_package("[test,lint]")
    install_references()
    if task in ("test", "run"):
        install_hlsl_compilers()
    for command in tasks[task]:
        run(*command)


if __name__ == "__main__":
    main(*sys.argv[1:])
