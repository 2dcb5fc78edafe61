"""Time `spvguard server` from a keystroke to its diagnostics, and watch its memory.

python -m benchmarks.server FOLDER [--edits N]

A copy of the folder's GLSL sources gets a config with a profile. Some sources are opened and edited
in turn, always to new text that misses the cache. glslc alone compiles every third text too.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from spvguard.inputs.compilers.compiler import STAGE_SUFFIXES

SUFFIXES = list(STAGE_SUFFIXES.values())
GLOBS = json.dumps([f"*.{suffix}" for suffix in SUFFIXES])
CONFIG = f'profiles = ["vulkan1.3"]\n[[source]]\nfiles = {GLOBS}\ncompiler = "glslc"\n'
OPENED_SOURCES = 20
#: Not measured. The first edits import rules, and bring the heap to its working size.
WARM_UP_EDITS = 100


class Client:
    def __init__(self, folder: Path, cache: Path) -> None:
        command = [sys.executable, "-m", "spvguard", "server", "--cache-dir", str(cache)]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send("initialize", {"capabilities": {}, "rootUri": folder.as_uri()}, id=1)
        self.receive()

    def send(self, method: str, params: object, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        length = int(self.server.stdout.readline().partition(b":")[2])
        while self.server.stdout.readline().strip():
            pass
        return json.loads(self.server.stdout.read(length))

    def type(self, source: Path, version: int, text: str, is_open: bool = True) -> float:
        """The seconds until the diagnostics of this version arrive."""
        document = {"uri": source.as_uri(), "version": version}
        start = time.perf_counter()
        if is_open:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send("textDocument/didChange", change)
        else:
            item = document | {"languageId": "glsl", "text": text}
            self.send("textDocument/didOpen", {"textDocument": item})
        while not document.items() <= (params := self.receive()["params"]).items():
            if "message" in params:
                sys.exit(params["message"])
        return time.perf_counter() - start

    def resident_megabytes(self) -> float:
        """As Linux counts it."""
        pages = int(Path(f"/proc/{self.server.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def compile_alone(source: Path, text: str) -> float:
    source = source.with_name(f"alone{source.suffix}")
    source.write_text(text, encoding="utf-8")
    command = ["glslc", "--target-env=vulkan1.3", "-g", str(source), "-o", os.devnull]
    start = time.perf_counter()
    subprocess.run(command, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="GLSL sources")
    parser.add_argument("--edits", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(args.folder, Path(scratch, "project"))
        twin = shutil.copytree(args.folder, Path(scratch, "twin"))
        (folder / "spvguard.toml").write_text(CONFIG, encoding="utf-8")
        sources = sorted(path for suffix in SUFFIXES for path in folder.rglob(f"*.{suffix}"))
        opened = sources[:: max(len(sources) // OPENED_SOURCES, 1)][:OPENED_SOURCES]
        texts = {source: source.read_text("utf-8", "replace") for source in opened}
        client = Client(folder, Path(scratch, "cache"))
        served, alone, memory = [], [], []
        with client.server:
            for source, text in texts.items():
                client.type(source, 0, text, is_open=False)
            for edit in range(-WARM_UP_EDITS, args.edits):
                source = opened[edit % len(opened)]
                text = f"{texts[source]}\nconst int edit = {edit};\n"
                seconds = client.type(source, WARM_UP_EDITS + edit + 1, text)
                if edit >= 0 and edit % 3 == 0:
                    served.append(seconds)
                    alone.append(compile_alone(twin / source.relative_to(folder), text))
                memory.append(client.resident_megabytes())
        cached = sum(path.is_file() for path in Path(scratch, "cache").rglob("*"))
    added = sorted(total - own for total, own in zip(served, alone, strict=True))
    rows = {
        "keystroke to diagnostics, median": f"{1000 * statistics.median(served):.0f} ms",
        "glslc alone, median": f"{1000 * statistics.median(alone):.0f} ms",
        "what the server adds, median": f"{1000 * statistics.median(added):.0f} ms",
        "the same, 95th percentile": f"{1000 * added[len(added) * 95 // 100]:.0f} ms",
    }
    rows["memory before the warm-up"] = f"{memory[0]:.1f} MB"
    for count in (0, args.edits // 2, args.edits):
        rows[f"memory after the warm-up and {count} edits"] = (
            f"{memory[WARM_UP_EDITS + count - 1]:.1f} MB"
        )
    rows["results left in the cache"] = str(cached)
    print(f"| {args.edits} edits to {len(opened)} of {len(sources)} sources | |\n|---|--:|")
    print("\n".join(f"| {row} | {value} |" for row, value in rows.items()))


if __name__ == "__main__":
    main()
