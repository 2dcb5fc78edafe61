"""With SPVGUARD_COMPILE=1, mypyc compiles the files where checks spend their time.

All else about the package is in pyproject.toml. See docs/compiled.md.
"""

import os
import sys

from setuptools import setup

# By package: the files that take about 0.3% or more of the time for the benchmarks' shaders.
HOT_FILES = {
    "spirv": "assembler decoder grammar instruction module numbers operands structure",
    "analysis": "pointers",
    "analysis/flow": "constructs control_flow dominance",
    "analysis/interface": "builtins interfaces",
    "analysis/types": "laid_out_types layout layout_faults nesting small_numbers",
    "analysis/dataflow": """conditions counters early_loads effects estimates evaluation frames
        index_bounds initialization intervals lanes memory nodes paths regions unset_reads
        unset_sources uses values""",
    "engine": "context registry run_order runner signatures",
    "rules/core": """calls capabilities composites functions ids interface_lists type_declarations
        universal_limits""",
    "rules/core/decorations": "annotations targets",
    "rules/core/flow": "branches ssa structured",
    "rules/core/module_layout": "functions sections",
    "rules/core/memory": "access_chains logical_pointers storage_stages transfers variables",
    "rules/hazards": "domains screening",
    "rules/vulkan": "builtins/variables layout locations stage_interfaces variable_types variables",
}

# Linting holds the source to more than this; a build has neither its settings nor its libraries.
MYPY_OPTIONS = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
# mypyc checks all its files as one import cycle, where a constant may be met before its type.
MYPY_OPTIONS += ["--disable-error-code=has-type"]

if os.environ.get("SPVGUARD_COMPILE") != "1":
    setup()
elif "bdist_wheel" not in sys.argv:
    # The installer is asking what the build needs, or for metadata or a source archive.
    setup(setup_requires=["mypy~=2.5.0"])
else:
    from mypyc.build import mypycify

    paths = [
        f"spvguard/{package}/{name}.py"
        for package, names in HOT_FILES.items()
        for name in names.split()
    ]
    extensions = mypycify(
        [*MYPY_OPTIONS, *paths],
        opt_level=os.environ.get("MYPYC_OPT_LEVEL", "2"),
        debug_level="0",
        group_name="spvguard.hot",
    )
    setup(ext_modules=extensions)
