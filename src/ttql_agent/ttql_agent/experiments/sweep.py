"""`ttql sweep`: plan the runs, carry out those that the folder lacks, and report."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ttql_agent.experiments.manifest import MANIFEST, read_manifest
from ttql_agent.experiments.plan import RUNS, Run, plan_sweep
from ttql_agent.experiments.runners import LocalRunner, Runner
from ttql_agent.experiments.schedule import run_all
from ttql_agent.runs.folder import check_unused, held, write_summary
from ttql_agent.runs.progress import Progress
from ttql_agent.settings.sweep import Sweep, SweepOptions
from ttql_ros.errors import TtqlError
from ttql_ros.stopping import StopRequest


def run_sweep(sweep: Sweep, options: SweepOptions, folder: Path, stop: StopRequest) -> int:
    """Return the exit status, which is 1 if any run failed."""
    _check_folder(folder, sweep)
    runs, manifest = plan_sweep(sweep, folder, stop)
    with closing(_runner(options, runs)) as runner:
        stop.check()
        folder.mkdir(parents=True, exist_ok=True)
        with held(folder):
            manifest.write(folder)
            missing = [run for run in runs if not run.folder.exists()]
            _announce(folder, runs, missing)
            failed, wall_s = _run(sweep.name, missing[: options.max_runs], runner, folder, stop)
            finished = sum(run.folder.exists() for run in runs)
            counts = {"runs": len(runs), "finished": finished, "failed": failed}
            write_summary(folder, {"completed": finished == len(runs), **counts, "wall_s": wall_s})
    if finished < len(runs):
        print(
            f"Runs finished: {finished:,} of {len(runs):,}"
            + (f", and {len(failed):,} failed" if failed else "")
            + f". The same command runs the rest: {folder}",
            file=sys.stderr,
        )
    stop.check()
    if options.report and any((folder / entry.folder).exists() for entry in manifest.runs):
        from ttql_agent.reports.report import write_report

        write_report(folder, manifest, stop)
    return 1 if failed else 0


def _check_folder(folder: Path, sweep: Sweep) -> None:
    if (folder / MANIFEST).exists():
        if (theirs := read_manifest(folder)).job != sweep.job:
            raise TtqlError(f"out: {folder} holds a sweep of the {theirs.job}. Name another.")
    # A sweep that was killed as it began leaves only hidden files.
    elif not folder.is_dir() or any(folder.glob("[!.]*")):
        check_unused(folder)


def _runner(options: SweepOptions, runs: Sequence[Run]) -> Runner:
    if not options.scheduler:
        return LocalRunner(options.workers, max(run.values["threads"] or 1 for run in runs))
    if any(run.airsim_port for run in runs):
        raise TtqlError("a sweep on AirSim runs from this computer. Leave `scheduler` out.")
    from ttql_agent.experiments.cluster import ClusterRunner

    return ClusterRunner(options.scheduler, options.workers)


def _announce(folder: Path, runs: Sequence[Run], missing: Sequence[Run]) -> None:
    print(
        f"Runs to make: {len(missing):,} of {len(runs):,}, in {folder}",
        file=sys.stderr,
    )
    if others := set((folder / RUNS).glob("*")) - {run.folder for run in runs}:
        print(
            f"Runs with seeds or settings that the sweep no longer has: {len(others):,}. "
            "They are kept, and left out of the report.",
            file=sys.stderr,
        )


def _run(
    name: str, runs: Sequence[Run], runner: Runner, folder: Path, stop: StopRequest
) -> tuple[dict[str, str], float]:
    """Return why each failed run failed, and the time taken."""
    failed = {}
    with closing(Progress(name, len(runs), "run")) as progress:

        def on_end(run: Run, fault: str | None) -> None:
            if fault:
                failed[run.title] = fault
                progress.say(f"Failed: {run.title}: {fault}")
                progress.note(f"{len(failed):,} failed")
            progress.advance()

        run_all(runs, runner, folder, stop, on_end)
    return failed, progress.elapsed_s
