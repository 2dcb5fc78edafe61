"""The switches and limits of a validation, under spirv-val's spellings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

RELAX_LOGICAL_POINTER: Final = "relax-logical-pointer"
RELAX_BLOCK_LAYOUT: Final = "relax-block-layout"
UNIFORM_BUFFER_STANDARD_LAYOUT: Final = "uniform-buffer-standard-layout"
SCALAR_BLOCK_LAYOUT: Final = "scalar-block-layout"
WORKGROUP_SCALAR_BLOCK_LAYOUT: Final = "workgroup-scalar-block-layout"
SKIP_BLOCK_LAYOUT: Final = "skip-block-layout"
RELAX_STRUCT_STORE: Final = "relax-struct-store"
ALLOW_LOCALSIZEID: Final = "allow-localsizeid"
ALLOW_OFFSET_TEXTURE_OPERAND: Final = "allow-offset-texture-operand"
ALLOW_VULKAN_32_BIT_BITWISE: Final = "allow-vulkan-32-bit-bitwise"
BEFORE_HLSL_LEGALIZATION: Final = "before-hlsl-legalization"

SWITCHES: Final = {
    RELAX_LOGICAL_POINTER: "let logical pointers be stored in variables and returned",
    RELAX_BLOCK_LAYOUT: "lay blocks out as with VK_KHR_relaxed_block_layout",
    UNIFORM_BUFFER_STANDARD_LAYOUT: "lay uniform blocks out like storage blocks",
    SCALAR_BLOCK_LAYOUT: "lay blocks out as with VK_EXT_scalar_block_layout",
    WORKGROUP_SCALAR_BLOCK_LAYOUT: "use the scalar layout for Workgroup blocks",
    SKIP_BLOCK_LAYOUT: "do not check the offsets and strides of blocks",
    RELAX_STRUCT_STORE: "let a store convert between structs of the same layout",
    ALLOW_LOCALSIZEID: "accept LocalSizeId in any environment",
    ALLOW_OFFSET_TEXTURE_OPERAND: "accept the Offset image operand outside gathers",
    ALLOW_VULKAN_32_BIT_BITWISE: "accept bit-field and bit-count operands of any width",
    BEFORE_HLSL_LEGALIZATION: "accept what an HLSL compiler emits before it legalizes",
}

#: The universal limits of SPIR-V, which an option of the same name replaces.
LIMITS: Final = {
    "max-struct-members": 16383,
    "max-struct-depth": 255,
    "max-local-variables": 524287,
    "max-global-variables": 65535,
    "max-switch-branches": 16383,
    "max-function-args": 255,
    "max-control-flow-nesting-depth": 1023,
    "max-access-chain-indexes": 255,
    "max-id-bound": 0x3FFFFF,
}

#: Each has an option `--KIND-descriptor-layout SIZE:ALIGN`.
DESCRIPTOR_KINDS: Final = ("buffer", "image", "sampler", "tensor")


class Options(NamedTuple):
    switches: frozenset[str] = frozenset()
    #: Only those that differ from LIMITS.
    limits: Mapping[str, int] = {}
    #: Size and alignment, by descriptor kind.
    descriptor_layouts: Mapping[str, tuple[int, int]] = {}

    def with_switches(self, switches: Iterable[str]) -> Options:
        return self._replace(switches=self.switches.union(switches))
