"""Marks for the tests that cannot hold on Windows. They run everywhere else."""

import os

import pytest

IS_WINDOWS = os.name == "nt"


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def not_under_wine(reason):
    return pytest.mark.skipif(IS_WINDOWS and "WINEPREFIX" in os.environ, reason=f"Wine: {reason}")


needs_any_name = not_on_windows('Windows forbids control characters and <>:"|?*\\ in names')
needs_links = not_on_windows("making a link takes a privilege on Windows, and Wine makes none")
needs_devices = not_on_windows("Windows has no FIFOs and no /dev")
needs_terminal = not_on_windows("Python has no pseudo-terminals on Windows")
needs_signals = not_on_windows("Windows has neither fork nor POSIX signals")
needs_shell = not_on_windows("Windows runs no shell scripts")
needs_make = not_on_windows("Windows has no POSIX make")
needs_rlimit = not_on_windows("Windows has no setrlimit")
needs_native_git = not_under_wine("its Linux git cannot run a Windows program as a filter")
needs_native_compiler = not_under_wine("its Linux compilers resolve `..` as Linux does")
