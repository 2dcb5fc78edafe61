"""What needs rich, which is slow to import. Only output to a terminal loads it."""

from rich.console import Console
from rich.progress import Progress
from rich.text import Text


def print_styled(spans: list[tuple[str, str]]) -> None:
    Console().print(Text.assemble(*spans), end="", soft_wrap=True)


class ProgressBar:
    def __init__(self) -> None:
        self._bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
        self._task = self._bar.add_task("Checking")

    def update(self, done: int, total: int) -> None:
        self._bar.start()
        self._bar.update(self._task, completed=done, total=total, refresh=True)

    def stop(self) -> None:
        self._bar.stop()
