"""With SPVGUARD_COMPILE=1, mypyc compiles the files where checks spend their time.

All else about the package is in pyproject.toml. See docs/compiled.md.
"""

import os
import sys

from setuptools import setup

# By package: the files that take 0.2% or more of the time for a folder of ordinary shaders.
HOT_FILES = {
    "spirv": "assembler decoder grammar instruction module numbers operands structure",
    "analysis": """builtins constructs control_flow dominance images interfaces layout
        laid_out_types layout_faults nesting pointers small_numbers workgroups""",
    "engine": "context registry run_order signatures",
    "rules/core": """capabilities client_capabilities composites constants entry_points
        execution_modes functions ids interface_blocks interface_lists number_types
        type_declarations universal_limits""",
    "rules/core/decorations": "annotations blocks targets",
    "rules/core/flow": "branches ssa structured",
    "rules/core/module_layout": "functions sections",
    "rules/core/memory": "access_chains logical_pointers storage_stages transfers variables",
    "rules/vulkan": """builtins/variables interface_types layout locations resources
        stage_interfaces variable_types variables""",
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
