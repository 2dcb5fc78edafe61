"""With SPVGUARD_COMPILE=1, mypyc compiles the decoder, the analyses and the rules.

All else about the package is in pyproject.toml. See docs/compiled.md.
"""

import math
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext

COMPILED = ("spirv", "engine", "analysis", "rules")
# Files and folders in those that stay interpreted.
INTERPRETED = (
    # Data, which would only make the library slower to build and to load.
    "spirv/tables",
    "spirv/enums.py",
    "engine/tables",
    "rules/hazards/examples.py",
    # Rules that few modules need, or that run once for a pipeline.
    "rules/application",
    "rules/extensions/cooperative",
    "rules/extensions/tensors",
    "rules/opencl",
    "rules/pipeline",
    # Their classes derive from those of msgspec, which mypyc cannot compile.
    "rules/device",
    # An interpreted rule derives from `Rule`, which it could not do from a compiled class.
    "engine/rule.py",
)

# Linting holds the source to more than this; a build has neither its settings nor its libraries.
MYPY_OPTIONS = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
# mypyc checks all its files as one import cycle, where a constant may be met before its type.
MYPY_OPTIONS += ["--disable-error-code=has-type"]

CORES = os.cpu_count() or 1

# A quarter of the generated code handles errors. Told that this is rare, GCC puts it on pages of
# its own, which a run never loads.
RARE = ("CPy_AddTraceback", "CPy_AttributeError", "CPy_TypeError", "CPy_TypeErrorTraceback")
RARE_FOR_GCC = [
    "#if defined(__GNUC__) && !defined(__clang__)\n",
    *[f"extern __typeof__({name}) {name} __attribute__((cold));\n" for name in RARE],
    "#endif\n",
]


class ParallelBuild(build_ext):
    """setuptools builds several extensions at once, but the sources of each one in turn."""

    def build_extensions(self):
        compile_in_turn = self.compiler.compile

        def compile_at_once(sources, **options):
            with ThreadPoolExecutor(CORES) as pool:
                compiled = pool.map(lambda source: compile_in_turn([source], **options), sources)
                return [path for paths in compiled for path in paths]

        # MSVC's compiler object sets itself up on first use, which two threads must not do at once.
        if self.compiler.compiler_type == "msvc":
            self.compiler.initialize()
        self.compiler.compile, self.parallel = compile_at_once, CORES
        super().build_extensions()


def compiled_files():
    root = Path("spvguard")
    return [
        path.as_posix()
        for package in COMPILED
        for path in sorted((root / package).rglob("*.py"))
        if path.name != "__init__.py"
        and not any(path.is_relative_to(root / denied) for denied in INTERPRETED)
    ]


def in_batches(sources):
    """A few C files that include all the others, so that the large headers are read less often."""
    # Neighbours share a batch, where the C compiler can inline the calls between them.
    paths = sorted(Path(source).resolve().as_posix() for source in sources)
    size = math.ceil(len(paths) / max(4, CORES))
    batches = []
    for start in range(0, len(paths), size):
        batch = Path("build", f"batch{len(batches)}.c")
        lines = [f'#include "{path}"\n' for path in paths[start : start + size]]
        batch.write_text("".join(lines + RARE_FOR_GCC), encoding="utf-8")
        batches.append(str(batch))
    return batches


if os.environ.get("SPVGUARD_COMPILE") != "1":
    setup()
elif "bdist_wheel" not in sys.argv:
    # The installer is asking what the build needs, or for metadata or a source archive.
    setup(setup_requires=["mypy~=2.5.0"])
else:
    from mypyc.build import mypycify

    library, *shims = mypycify(
        [*MYPY_OPTIONS, *compiled_files()],
        opt_level=os.environ.get("MYPYC_OPT_LEVEL", "2"),
        debug_level="0",
        multi_file=True,
        group_name="spvguard.native",
    )
    library.sources = in_batches(library.sources)
    library.include_dirs.append(os.path.join("build", "spvguard"))
    if sys.platform == "linux":
        # Most of the time goes into calls of libpython, and this makes them direct.
        library.extra_compile_args = [*library.extra_compile_args, "-fno-plt"]
    setup(ext_modules=[library, *shims], cmdclass={"build_ext": ParallelBuild})
