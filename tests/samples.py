"""Small modules, and ways to run the product, for the tests of everything around the rules."""

import json
import subprocess
import sys
from array import array
from pathlib import Path
from typing import NamedTuple

from spvguard.spirv.assembler import assemble

ROOT = Path(__file__).parent.parent
SPVGUARD = [sys.executable, "-m", "spvguard"]

GOOD = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%one = OpConstant %uint 1
%main = OpFunction %void None %fn
%start = OpLabel
OpReturn
OpFunctionEnd
"""


def with_errors(count):
    """Breaks the rule arithmetic-result that many times, from line 11 on."""
    sums = "".join(f"%sum{n} = OpFAdd %uint %one %one\n" for n in range(count))
    return GOOD.replace("OpReturn", sums + "OpReturn")


BAD = with_errors(1)
#: Valid, and of the size of BAD.
MENDED = BAD.replace("OpFAdd", "OpIAdd")
#: Breaks OFFSET_VUID in Vulkan, unless maintenance8 or a switch allows it.
OFFSET = "; Version: 1.4\n" + (ROOT / "examples/shaders/blur.frag.spvasm").read_text("utf-8")
OFFSET_VUID = "VUID-RuntimeSpirv-Offset-10213"


def binary(text, version=(1, 0)):
    return array("I", assemble(text, (1, 4) if text is OFFSET else version).words).tobytes()


def write(folder, files):
    """Assembly is assembled for a name that ends in .spv."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = binary(content) if name.lower().endswith(".spv") else content.encode()
        path.write_bytes(content)


def compile_glsl(source, output, *flags):
    command = ["glslang", "-V", *flags, str(source), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def files(self):
        """Of a JSON report: the diagnostics by path."""
        return {file["path"]: file["diagnostics"] for file in json.loads(self.out)["files"]}

    @property
    def names(self):
        """Of a JSON report: the VUIDs or rule ids by path."""
        return {path: [d["vuid"] or d["rule"] for d in found] for path, found in self.files.items()}
