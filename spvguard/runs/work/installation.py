"""Where this installation keeps its cache, and what tells it from another."""

import os
from functools import cache

from spvguard.version import __version__

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def cache_folder(given: str | None = None) -> str:
    if chosen := given or os.environ.get("SPVGUARD_CACHE_DIR"):
        return chosen
    import platformdirs

    return platformdirs.user_cache_dir("spvguard", appauthor=False)


@cache
def installed_code() -> str:
    """Installs from git share a version number, so the files themselves count too."""
    stamps, pending = [], [_PACKAGE]
    while pending:
        with os.scandir(pending.pop()) as listing:
            for entry in listing:
                if not entry.is_dir():
                    status = entry.stat()
                    stamps.append(f"{entry.name} {status.st_size} {status.st_mtime_ns}")
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
    return ascii([__version__, *sorted(stamps)])
