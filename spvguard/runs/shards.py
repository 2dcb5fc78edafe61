"""Splits the jobs of a project into stable parts, for --shard."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spvguard.config.project import Job, Project
from spvguard.model.errors import SetupError


class Shard(NamedTuple):
    number: int
    total: int

    def of(self, project: Project, jobs: Sequence[Job]) -> list[Job]:
        """A file's part depends only on its path in the project, so other files never move it.

        Files that pipelines connect go where the first of them does.
        """
        leaders = _leaders(project, jobs)
        return [job for job in jobs if self._holds(leaders.get(job.place, job))]

    def _holds(self, job: Job) -> bool:
        root = job.folder.root
        path = job.place.relative_to(root) if job.place.is_relative_to(root) else Path(job.name)
        digest = zlib.crc32(path.as_posix().encode("utf-8", "surrogateescape"))
        return digest % self.total + 1 == self.number


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise SetupError(f"--shard takes K/N with K from 1 to N, not '{text}'")
    return Shard(int(match[1]), int(match[2]))


def _leaders(project: Project, jobs: Sequence[Job]) -> dict[Path, Job]:
    """For each place, the first of the jobs that pipelines connect it with."""
    leaders: dict[Path, Job] = {}
    if project.pipelines is None:
        return leaders
    for job in sorted(jobs, key=lambda job: job.place.as_posix()):
        pending = [job.place]
        while pending:
            if (place := pending.pop()) not in leaders:
                leaders[place] = job
                pending += [
                    other for instance in project.pipelines.of(place) for other in instance.places
                ]
    return leaders
