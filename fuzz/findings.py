"""Saves one input for each crash site, so that a run can continue after a finding."""

import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Final

from spvguard.engine import run_order
from spvguard.runs.work import tasks

#: In seconds of processor time. The inputs are small, so anything near this is not linear.
_SLOW: Final = 2.0


class Findings:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.names: set[str] = set()
        run_order.reraise = tasks.reraise = True

    def attempt(self, run: Callable[[bytes], object], data: bytes, remark: str = "") -> None:
        start = time.process_time()
        try:
            run(data)
        except Exception as problem:
            frames = traceback.extract_tb(problem.__traceback__)[-2:]
            places = [f"{Path(frame.filename).stem}-{frame.lineno}" for frame in frames]
            name = "-".join([type(problem).__name__, *places])
            self._keep(name, data, f"{remark}\n{traceback.format_exc()}")
        if (seconds := time.process_time() - start) > _SLOW:
            self._keep(f"slow-{len(data)}", data, f"{remark}\n{seconds:.1f} s")

    def _keep(self, name: str, data: bytes, details: str) -> None:
        if name not in self.names:
            self.names.add(name)
            (self.folder / f"{name}.input").write_bytes(data)
            (self.folder / f"{name}.txt").write_text(details, "utf-8", "backslashreplace")
            print(f"finding: {self.folder / name}.txt", flush=True)
