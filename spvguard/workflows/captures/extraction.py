"""Writes the modules of an archive to files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from spvguard.inputs.captures import container
from spvguard.inputs.captures.capture_file import opened
from spvguard.inputs.captures.shader_code import ShaderCode
from spvguard.model.diagnostic import ERROR
from spvguard.model.errors import SetupError, naming
from spvguard.storage import paths, writing
from spvguard.storage.snapshot import Snapshot


def extract(
    snapshot: Snapshot, file: str, wanted: Sequence[str], folder: Path
) -> tuple[int, list[str]]:
    """The number of modules written, and what went wrong. Raises SetupError."""
    count, unmatched = 0, dict.fromkeys(wanted)
    with naming(file), snapshot.open(paths.absolute(file)) as stream, opened(stream) as archive:
        for entry in archive.entries(container.MODULE):
            if not isinstance(code := archive.read(entry), ShaderCode):
                continue
            names = code.name, code.name.rpartition("@")[0]
            matches = [
                name for name in wanted if name in names or entry.hash.startswith(name.lower())
            ]
            if matches or not wanted:
                _write(folder / f"{code.name.lstrip('.-')}.spv", code.content)
                count += 1
            for name in matches:
                unmatched.pop(name, None)
        problems = [fault.message for fault in archive.take_faults() if fault.severity == ERROR]
    problems += [f"no module matches '{name}'" for name in unmatched]
    return count, problems or ([] if count else ["the archive holds no modules"])


def _write(path: Path, content: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        writing.replace(path, content)
    elif path.read_bytes() != content:
        raise SetupError(f"{paths.display(path)} exists with other content; move it away first")
