"""Run experiments' notebooks through papermill, several at a time."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from torhid.errors import TorhidError
from torhid.experiments.experiment_files import ExperimentFile
from torhid.experiments.record import RECORD, read_record, write_record
from torhid.study_folder import dated_folder

# Notebooks run side by side, and sums over threads need not be the same on every machine.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
)


@dataclass(frozen=True)
class Outcome:
    """How one experiment ended. `folder` holds its results; it is None if it failed or was left out."""

    name: str
    seconds: float
    folder: Path | None = None
    problem: str | None = None


def reproduce(
    files: Sequence[Path], quick: bool, replace: bool, jobs: int, watch: Callable[[list[str]], None]
) -> Iterator[Outcome]:
    """Run the experiments of these YAML files, and yield each outcome as it comes. A failure stops no other.

    Results go to ``experiments/results/NAME``, or with `quick` to ``experiments/quick/NAME``. Earlier ones
    are replaced only once the notebook has ended well. If they had other parameters they stay, unless
    `replace`, and the new ones get a folder in ``out/experiments``. `watch` is told every second which run.
    """
    workers = ThreadPoolExecutor(jobs)
    try:
        pending = {workers.submit(_attempt, file, quick, replace): file.stem for file in files}
        while pending:
            watch([name for future, name in pending.items() if future.running()])
            for finished in wait(pending, 1, FIRST_COMPLETED).done:
                del pending[finished]
                yield finished.result()
    finally:
        workers.shutdown(cancel_futures=True)


def _attempt(file: Path, quick: bool, replace: bool) -> Outcome:
    started = time.monotonic()
    try:
        folder = _run(file, quick, replace)
    except (TorhidError, OSError) as error:
        return Outcome(file.stem, time.monotonic() - started, problem=str(error))
    return Outcome(file.stem, time.monotonic() - started, folder)


def _run(file: Path, quick: bool, replace: bool) -> Path | None:
    experiment = ExperimentFile.read(file)
    if quick and experiment.quick is None:
        return None
    given, kind = experiment.parameters_for(quick), "quick" if quick else "results"
    # Executed notebooks show real posts, so they stay in the cache, which is never committed.
    executed = file.parent / ".cache" / "executed" / kind / f"{file.stem}.ipynb"
    executed.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=executed.parent) as staging:
        _execute(experiment.notebook, executed, given | {"out": staging})
        # The notebook's own record has its defaults too, which may have been edited.
        parameters = read_record(Path(staging)).get("parameters", given)
        folder = file.parent / kind / file.stem
        if not (quick or replace or read_record(folder).get("parameters", parameters) == parameters):
            folder = dated_folder(file.parent.parent / "out" / "experiments", file.stem)
        files = _move_in(Path(staging), folder)
        write_record(folder, notebook=experiment.notebook.name, parameters=parameters, files=files)
    return folder


def _execute(notebook: Path, executed: Path, parameters: dict[str, Any]) -> None:
    root = notebook.parent.parent
    executed.unlink(missing_ok=True)
    command = [sys.executable, "-m", "papermill", notebook, executed, "--kernel", "python3"]
    options = ["--parameters_yaml", yaml.safe_dump(parameters, sort_keys=False), "--start-timeout", "300"]
    ended = subprocess.run(
        [*map(str, command), *options, "--no-progress-bar"],
        cwd=root,
        env=os.environ | _ONE_THREAD,
        capture_output=True,
        text=True,
        errors="replace",
    )
    last_words = (ended.stderr.strip().splitlines() or ["it was stopped"])[-1] if ended.returncode else None
    place, error = _last_cell(executed)
    # Papermill reports success after a cell raises SystemExit, though the results are incomplete.
    if cause := error or last_words:
        shown = f"\n  See {executed.relative_to(root)}" if executed.exists() else ""
        raise TorhidError(f"{notebook.name}, {place}: {cause.removeprefix('TorhidError: ')}{shown}")


def _last_cell(executed: Path) -> tuple[str, str | None]:
    """Name the last cell that was started, by its place in the notebook as written, and its error."""
    try:
        cells = json.loads(executed.read_bytes())["cells"]
    except (FileNotFoundError, ValueError):
        cells = []
    added = {"injected-parameters", "papermill-error-cell-tag"}
    written = [cell for cell in cells if not added & set(cell["metadata"].get("tags", ()))]
    started = [cell for cell in written if cell["metadata"].get("papermill", {}).get("start_time")]
    if not started:
        return "before its first cell", None
    opening = "".join(started[-1]["source"]).strip().partition("\n")[0][:60]
    errors = (
        f"{each['ename']}: {each['evalue']}" for each in started[-1].get("outputs", ()) if "ename" in each
    )
    return f"cell {len(started)} ({opening})", next(errors, None)


def _move_in(staging: Path, folder: Path) -> list[str]:
    """Move new results in, and remove those of the last run alone: other files there are the user's."""
    made = sorted(file.name for file in staging.iterdir() if file.name != RECORD)
    earlier = read_record(folder).get("files", [])
    folder.mkdir(parents=True, exist_ok=True)
    for name in made:
        (staging / name).replace(folder / name)
    for file in list(folder.iterdir()):
        if file.name in earlier and file.name not in made:
            file.unlink()
    return made
