"""Compare `spvguard.inspect` with `spirv-cross --reflect` on the valid real Vulkan modules.

It takes the corpus as an optional argument, and exits 1 for a difference that it cannot explain.
"""

import csv
import json
import subprocess
import sys
from array import array
from collections import Counter
from pathlib import Path

import spvguard
from spvguard.spirv.assembler import assemble, declared_version
from spvguard.spirv.enums import Op

CORPUS = Path(__file__).resolve().parent.parent.parent / "shared/real"
UNEXPLAINED = "unexplained"
#: Our descriptor types for the groups of spirv-cross, which files texel buffers under images.
GROUPS = {
    "ubos": "uniform_buffer",
    "ssbos": "storage_buffer",
    "textures": "combined_image_sampler",
    "separate_images": "sampled_image",
    "separate_samplers": "sampler",
    "images": "storage_image",
    "subpass_inputs": "input_attachment",
    "acceleration_structures": "acceleration_structure",
}


class ReflectorError(Exception):
    """spirv-cross failed; the argument is its error output."""


def their_members(types, name, start=0):
    """Flattened like ours: (offset, outermost array stride, matrix stride, row-major)."""
    for member in types.get(name, {}).get("members", ()):
        offset, type = start + member.get("offset", 0), member["type"]
        is_struct = type in types and not member.get("physical_pointer")
        if "array" in member or not is_struct:
            stride = member.get("array_stride", 0) if "array" in member else 0
            matrix_stride = member.get("matrix_stride")
            yield offset, stride, matrix_stride, bool(matrix_stride and member.get("row_major"))
        if is_struct:
            yield from their_members(types, type, offset)


def our_members(block):
    for member in block.members if block else ():
        yield member.offset, (*member.array_strides, 0)[0], member.matrix_stride, member.row_major


def their_facts(reflected):
    types = reflected.get("types", {})
    for group, type in GROUPS.items():
        for resource in reflected.get(group, ()):
            place = resource.get("set", 0), resource.get("binding")
            texels = "storage_texel_buffer" if group == "images" else "uniform_texel_buffer"
            yield "binding", *place, texels if resource["type"].endswith("Buffer") else type
            yield from (("member", *place, *m) for m in their_members(types, resource["type"]))
    for block in reflected.get("push_constants", ()):
        yield from (("push constant", *m) for m in their_members(types, block["type"]))
    yield from (
        ("SpecId", constant["id"]) for constant in reflected.get("specialization_constants", ())
    )
    yield from their_locations(reflected)


def their_locations(reflected):
    for side in ("inputs", "outputs"):
        for variable in reflected.get(side, ()):
            members = reflected.get("types", {}).get(variable["type"], {}).get("members", ())
            parts = [part for part in (variable, *members) if "location" in part]
            yield from ((side, part["location"]) for part in parts)


def our_facts(module):
    used = [descriptor for entry in module.entry_points for descriptor in entry.descriptors]
    for descriptor in (*used, *module.unused_descriptors):
        yield "binding", descriptor.set, descriptor.binding, descriptor.type
        yield from (
            ("member", descriptor.set, descriptor.binding, *m)
            for m in our_members(descriptor.block)
        )
    for entry in module.entry_points:
        yield from (("push constant", *m) for m in our_members(entry.push_constants))
        yield from (("inputs", variable.location) for variable in entry.inputs)
        yield from (("outputs", output.location) for output in entry.outputs)
    yield from (("SpecId", constant.spec_id) for constant in module.specialization_constants)


def reflect(binary, entry=0):
    """The facts of spirv-cross. Raises ReflectorError.

    It reads only the first entry point, and Debian's does not know cooperative matrices. So it gets
    a module without the other entry points, and with vectors in place of those matrices.
    """
    words = array("I", binary)
    kept, position, entries = words[:5], 5, 0
    while position < len(words):
        inst = words[position : position + (words[position] >> 16)]
        position += len(inst)
        opcode = inst[0] & 0xFFFF
        if opcode == Op.TypeCooperativeMatrixKHR:
            inst = array("I", [4 << 16 | Op.TypeVector, inst[1], inst[2], 4])
        entries += opcode == Op.EntryPoint
        if opcode != Op.EntryPoint or entries == entry + 1:
            kept += inst
    command = ["spirv-cross", "-", "--reflect"]
    done = subprocess.run(command, input=kept.tobytes(), capture_output=True)
    if done.returncode:
        raise ReflectorError(done.stderr.decode().strip().rpartition("\n")[2].rpartition(": ")[2])
    return set(their_facts(json.loads(done.stdout)))


def without_unused_variables(binary):
    command = ["spirv-opt", "--eliminate-dead-code-aggressive", "-", "-o", "-"]
    return subprocess.run(command, input=binary, capture_output=True, check=True).stdout


def compare(binary):
    """The outcome, and the facts that both have."""
    module = spvguard.inspect(binary)
    try:
        by_entry = [reflect(binary, entry) for entry in range(len(module.entry_points))]
    except ReflectorError as problem:
        return f"spirv-cross cannot read it: {str(problem) or 'it crashes'}", set()
    ours, theirs = set(our_facts(module)), set().union(*by_entry)
    if ours == theirs:
        return "the same", ours
    extra = theirs - ours
    only_push_constants = ours < theirs and all(fact[0] == "push constant" for fact in extra)
    if only_push_constants and not extra & reflect(without_unused_variables(binary)):
        return "it also lists push constants that nothing uses", ours
    members = {
        (side, variable.location)
        for entry in module.entry_points
        for side, variables in (("inputs", entry.inputs), ("outputs", entry.outputs))
        for variable in variables
        if "." in variable.name
    }
    if theirs < ours and ours - theirs <= members:
        return "it gives only the first location of a struct", theirs
    return f"{UNEXPLAINED}: {sorted(ours ^ theirs, key=repr)[:5]}", ours & theirs


def binary_of(path):
    if path.suffix == ".spv":
        return path.read_bytes()
    text = path.read_text(encoding="utf-8", errors="replace")
    return array("I", assemble(text, declared_version(text) or (1, 6)).words).tobytes()


def main(corpus=CORPUS):
    listing = (corpus / "expected.tsv").read_text(encoding="utf-8").splitlines()
    outcomes, agreed = Counter(), Counter()
    for row in csv.DictReader(listing, delimiter="\t"):
        if row["valid"] == "yes" and row["env"].startswith("vulkan"):
            outcome, facts = compare(binary_of(corpus / row["path"]))
            outcomes[outcome + (f" in {row['path']}" if UNEXPLAINED in outcome else "")] += 1
            agreed.update(fact[0] for fact in facts)
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
    print("Facts that agree:", ", ".join(f"{count} {kind}" for kind, count in agreed.items()))
    return int(any(UNEXPLAINED in outcome for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
