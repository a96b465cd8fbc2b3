"""Timing, peak memory and the printed table that every benchmark shares."""

import gc
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


@dataclass(frozen=True)
class Measure:
    name: str
    seconds: float
    megabytes: float
    output: Any


def measure(name: str, job: Callable[[], Any], repeats: int = 5, budget: float = 3.0) -> Measure:
    """The best time of up to `repeats` runs within `budget` seconds, and the growth in memory.

    Memory is the peak resident size during the first run, less the size before it. Warm a job up
    first where it compiles or imports.
    """
    gc.collect()
    time.sleep(0.06)  # the last job's BLAS threads spin for a while, and would take the cores
    process = psutil.Process()
    before = peak = process.memory_info().rss
    done = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    times: list[float] = []
    try:
        while len(times) < repeats and sum(times) < budget:
            output = None
            start = time.perf_counter()
            output = job()
            times.append(time.perf_counter() - start)
            if not done.is_set():
                peak = max(peak, process.memory_info().rss)
                done.set()
    finally:
        done.set()
        watcher.join()
    return Measure(name, min(times), (peak - before) / 1e6, output)


def measure_process(
    name: str,
    command: list[Any],
    read_output: Callable[[], Any] = lambda: None,
    repeats: int = 1,
    folder: Path | None = None,
) -> Measure:
    """The best time of a whole process, and its peak resident size."""
    times, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        child = psutil.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL)
        family, next_search = [child], start + 10
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if time.perf_counter() > next_search:  # for wrapper scripts; searching is slow
                    family, next_search = [child, *child.children(recursive=True)], next_search + 10
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.004)
        times.append(time.perf_counter() - start)
        if child.returncode:
            print(f"{name} failed with status {child.returncode}")
            return Measure(name + " (failed)", float("inf"), peak / 1e6, float("nan"))
    return Measure(name, min(times), peak / 1e6, read_output())


def show(
    case: str,
    ours: Measure,
    peers: list[Measure],
    error: Callable[[Any], float] | None = None,
    accurate_below: float = float("inf"),
) -> None:
    """Print a case, and ordina's ratio to the fastest peer whose `error` is small enough."""
    print(f"\n{case}")
    rivals = []
    for row in [ours, *peers]:
        missed = error(row.output) if error else None
        figure = "" if missed is None else f"  error {missed:.3g}"
        print(f"  {row.name:<46}{row.seconds:>10.4g} s{row.megabytes:>8.0f} MB{figure}")
        if row is not ours and (missed is None or missed <= accurate_below):
            rivals.append(row)
    if rivals:
        best = min(rivals, key=lambda row: row.seconds)
        print(f"  ratio {best.seconds / ours.seconds:.1f}× ({best.name})", flush=True)
