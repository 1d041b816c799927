"""`gazeserver process`: the live core over files."""

import multiprocessing
import os
import unicodedata
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple

import click
from tqdm import tqdm

from gazeserver.cli.options import with_settings
from gazeserver.core.settings import CoreSettings
from gazeserver.errors import UserError

_MAX_WORKERS = 61  # Windows allows no more


mapping_option = click.option(
    "--mapping",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="What the columns mean; `gazeserver inspect` drafts it.",
)


class Job(NamedTuple):
    path: Path
    output: Path
    mapping: Path | None
    settings: CoreSettings


class Outcome(NamedTuple):
    failed: bool
    lines: list[str]


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out-dir", required=True, type=click.Path(file_okay=False, path_type=Path), help="Where to write.")
@mapping_option
@click.option("--jobs", type=click.IntRange(min=1), help="How many files at once.  [default: one for each core]")
@with_settings(CoreSettings)
def command(
    files: tuple[Path, ...], out_dir: Path, mapping: Path | None, jobs: int | None, settings: CoreSettings
) -> None:
    """Process recordings as the server would have, each into OUT_DIR/<stem>.parquet.

    Our own recordings supply every setting that you do not give.
    """
    work = [Job(path, out_dir / f"{path.stem}.parquet", mapping, settings) for path in files]
    _refuse_clashes(work)
    if mapping:
        from gazeserver.recordings.mapping import load

        load(mapping)  # Its faults are said once, not for each file.
    try:
        out_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot make {out_dir}: {error.strerror}") from None
    failed = []
    outcomes = _outcomes(work, min(jobs or _cores(), len(work), _MAX_WORKERS))
    for job, outcome in tqdm(outcomes, total=len(work), unit="file", disable=None):
        for line in outcome.lines:
            tqdm.write(line, file=click.get_text_stream("stderr"))
        if outcome.failed:
            failed.append(str(job.path))
    click.echo(f"Wrote {len(work) - len(failed)} of {len(work)} files to {out_dir}", err=True)
    if failed:
        raise UserError(f"could not process {', '.join(sorted(failed))}")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _refuse_clashes(work: list[Job]) -> None:
    def identity(path: Path) -> object:
        return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.absolute()

    inputs = {identity(job.path): job.path for job in work}
    writers: dict[str, Job] = {}
    for job in work:
        if identity(job.output) in inputs:
            raise UserError(f"writing {job.output} would replace an input; choose another --out-dir")
        # Windows and macOS take names that differ in case for the same.
        first = writers.setdefault(unicodedata.normalize("NFC", job.output.name).casefold(), job)
        if first is not job:
            raise UserError(f"{first.path} and {job.path} would both write {job.output}; process them separately")


def _outcomes(work: list[Job], workers: int) -> Iterator[tuple[Job, Outcome]]:
    if workers == 1:
        yield from ((job, _process(job)) for job in work)
        return
    pool = ProcessPoolExecutor(workers, mp_context=multiprocessing.get_context("spawn"))
    try:
        # Largest first, so that no core is left alone with a long file at the end.
        ordered = sorted(work, key=lambda job: -job.path.stat().st_size if job.path.exists() else 0)
        futures = {pool.submit(_process, job): job for job in ordered}
        for future in as_completed(futures):
            job = futures[future]
            try:
                yield job, future.result()
            except BrokenProcessPool:
                yield job, Outcome(True, [f"{job.path}: a worker was killed; if memory ran out, lower --jobs"])
    finally:
        pool.shutdown(cancel_futures=True)


def _process(job: Job) -> Outcome:
    from gazeserver import offline
    from gazeserver.recordings.reading import read

    try:
        notes = offline.write(read(job.path, job.mapping), job.settings, job.output)
    except UserError as error:
        return Outcome(True, [str(error) if str(error).startswith(str(job.path)) else f"{job.path}: {error}"])
    except OSError as error:
        return Outcome(True, [f"{job.path}: cannot write {job.output}: {error.strerror or error}"])
    except Exception as error:  # The other files of a long batch are still worth having.
        return Outcome(True, [f"{job.path}: failed unexpectedly, please report this: {error!r}"])
    return Outcome(False, [f"{job.path}: {note}" for note in notes])
