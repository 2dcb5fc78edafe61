"""VUIDs that Khronos has retired, with the number of the one that took each over."""

from typing import Final

RENAMED: Final = {
    "VUID-StandaloneSpirv-None-04639": "07321",
    "VUID-StandaloneSpirv-Offset-04663": "10213",
    "VUID-StandaloneSpirv-Base-04781": "10824",
    "VUID-StandaloneSpirv-Component-04924": "10583",
    "VUID-RuntimeSpirv-storageInputOutput16-06334": "11162",
    "VUID-StandaloneSpirv-LocalSize-06426": "10685",
    "VUID-StandaloneSpirv-SubgroupVoteKHR-06997": "07951",
    "VUID-RuntimeSpirv-MeshEXT-07728": "09218",
    "VUID-RuntimeSpirv-MeshEXT-09189": "09218",
    "VUID-StandaloneSpirv-MemorySemantics-10874": "13551",
    "VUID-RuntimeSpirv-MeshEXT-10883": "12380",
}
