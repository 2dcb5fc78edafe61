"""Runs one harness under atheris: python -m fuzz.run validator FOLDER -max_total_time=1200"""

import argparse
import hashlib
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["spvguard"]):
    from fuzz.findings import Findings
    from fuzz.harnesses import HARNESSES, Harness
    from spvguard.engine import registry
    from spvguard.spirv.errors import DecodeError

    if "validator" in sys.argv:
        registry.load_all()
    if "config" in sys.argv:
        # spvguard imports these lazily, which would be too late for instrumentation.
        from spvguard.config import conversion, devices, pipeline_finder  # noqa: F401


def mutated(harness: Harness, seeds: list[bytes], data: bytes, largest: int, seed: int) -> bytes:
    """Usually a structure-aware mutation if the input parses; otherwise libFuzzer's own."""
    random = Random(seed)
    if random.random() < 0.75:
        with suppress(DecodeError, ValueError, RecursionError):
            return harness.mutate(data, seeds, random)[:largest]
    return bytes(atheris.Mutate(data, largest))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to libFuzzer.")
    parser.add_argument("harness", choices=HARNESSES)
    parser.add_argument("folder", type=Path, help="gets corpus/ and findings/")
    arguments, flags = parser.parse_known_args()
    harness, corpus = HARNESSES[arguments.harness], arguments.folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = harness.seeds()
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    findings = Findings(arguments.folder / "findings")
    defaults = ["-max_len=8192", "-print_final_stats=1", f"-artifact_prefix={findings.folder}/"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *defaults, *flags],
        lambda data: findings.attempt(harness.run, data),
        custom_mutator=partial(mutated, harness, seeds),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
