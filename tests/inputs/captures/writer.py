"""Writes small Fossilize archives."""

import base64
import hashlib
import json
import struct
import zlib
from array import array

from tests.samples import binary

START = b"\x81FOSSILIZEDB\0\0\0\x06"
NULL = "0" * 16
STAGES = {"vertex": 1, "geometry": 8, "fragment": 16, "compute": 32, "raygen": 256}
_TAGS = {
    "setLayouts": 2,
    "pipelineLayouts": 3,
    "shaderModules": 4,
    "renderPasses": 5,
    "renderPasses2": 5,
    "graphicsPipelines": 6,
    "computePipelines": 7,
    "raytracingPipelines": 9,
}


def varints(content):
    encoded = bytearray()
    for word in array("I", content):
        while word > 127:
            encoded.append(word & 127 | 128)
            word >>= 7
        encoded.append(word)
    return bytes(encoded)


def entry(tag, hash, payload, compress=True):
    stored = zlib.compress(payload, 1) if compress else payload
    sizes = struct.pack("<4I", len(stored), 1 + compress, zlib.crc32(stored), len(payload))
    return f"{tag:024x}{hash}".encode() + sizes + stored


def stage(kind, module, values=None, **more):
    """`values` has the bytes of each SpecId."""
    info = {"stage": STAGES[kind], "module": module, "name": "main", **more}
    if values is not None:
        entries, data = [], b""
        for spec_id, value in values.items():
            entries.append({"constantID": spec_id, "offset": len(data), "size": len(value)})
            data += value
        encoded = base64.b64encode(data).decode()
        info["specializationInfo"] = {"data": encoded, "mapEntries": entries}
    return info


class ArchiveWriter:
    """Each method adds an object, and gives its hash."""

    def __init__(self, compress=True):
        self.entries = {}
        self._compress = compress

    def __bytes__(self):
        return START + b"".join(self.entries.values())

    def add(self, section, info, tail=b""):
        hash = hashlib.sha256(json.dumps([section, info]).encode() + tail).hexdigest()[:16]
        payload = json.dumps({"version": 6, section: {hash: info}}).encode() + tail
        self.entries[hash] = entry(_TAGS[section], hash, payload, self._compress)
        return hash

    def module(self, code):
        content = binary(code) if isinstance(code, str) else code
        return self.encoded_module(varints(content), len(content))

    def encoded_module(self, encoded, size):
        info = {"varintOffset": 0, "varintSize": len(encoded), "codeSize": size}
        return self.add("shaderModules", info, b"\0" + encoded)

    def layout(self, *sets, push=(), flags=0):
        """A set is None, or a list of binding, type, count and stages. `push` has stages, size."""
        keys = "binding", "descriptorType", "descriptorCount", "stageFlags"
        hashes = [
            NULL
            if rows is None
            else self.add(
                "setLayouts", {"bindings": [dict(zip(keys, r, strict=True)) for r in rows]}
            )
            for rows in sets
        ]
        ranges = [{"stageFlags": stages, "offset": 0, "size": size} for stages, size in push]
        info = {"flags": flags, "setLayouts": hashes, "pushConstantRanges": ranges}
        return self.add("pipelineLayouts", info)

    def compute(self, stage, layout=None, **more):
        info = {"stage": stage, "layout": layout or self.layout(), **more}
        return self.add("computePipelines", info)

    def graphics(self, *stages, layout=None, **more):
        info = {"stages": stages, "layout": layout or self.layout(), **more}
        return self.add("graphicsPipelines", info)

    def library(self, parts, *stages, **more):
        chain = [{"sType": 1000320002, "flags": parts}, *more.pop("pNext", [])]
        return self.graphics(*stages, flags=0x800, pNext=chain, **more)

    def link(self, *libraries, **more):
        return self.graphics(pNext=[{"sType": 1000290000, "libraries": libraries}], **more)
