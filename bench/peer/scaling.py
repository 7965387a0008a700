"""Alternates gorgoseq's benchmark with variations of it, and prints how its speed and memory change."""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from compare import Result, build, print_header, print_row, run
from config import SIZES
from peer import positive

COLUMNS = ("Size", "Variation", "GFLOP/s", "Ratio to the base", "Range", "Peak MiB", "Base's peak MiB", "Fallbacks")
CORES = os.cpu_count() or 1
BEAM_BATCH = 16


@dataclass(frozen=True)
class Variation:
    name: str
    base: str  # flags of ./bench
    change: str  # flags that are added to the base's, and win
    processes: int = 1


def cells(_: str) -> Iterator[Variation]:
    for change in ("--cell stocklstm", "--cell gru", "--cell grid2lstm", "--attention bahdanau"):
        yield Variation(f"train `{change}`", "--task train", change)


def sharing(_: str) -> Iterator[Variation]:
    for task in ("latency", "beam"):
        base = f"--task {task} --threads 1 --callers {CORES}"
        yield Variation(f"{task}, 16 callers", base, f"--threads {CORES} --callers 16")
    yield Variation(f"{CORES} trainings at once", "--task train --threads 1", f"--threads {CORES}", CORES)


def growth(name: str) -> Iterator[Variation]:
    size = SIZES[name]
    for task, batch in (("train", size.batch), ("beam", BEAM_BATCH)):
        for flag, value in (("length", size.steps), ("batch", batch), ("vocabulary", size.vocab)):
            yield Variation(f"{task}, {flag} × 10", f"--task {task}", f"--{flag} {10 * value}")


def shapes(_: str) -> Iterator[Variation]:
    yield Variation("greedy, after 2,000 shapes", "--task greedy --batch 45 --length 45", "--shapes 2000")


GROUPS: dict[str, Callable[[str], Iterator[Variation]]] = {f.__name__: f for f in (cells, sharing, growth, shapes)}


def slowest(command: list[str], processes: int) -> Result:
    with ThreadPoolExecutor(processes) as pool:
        return min(pool.map(run, [command] * processes), key=lambda result: result["gflops"])


def measure(variation: Variation, bench: list[str], rounds: int) -> tuple[str, ...]:
    commands = {"base": bench + variation.base.split()}
    commands["varied"] = commands["base"] + variation.change.split()
    results: dict[str, list[Result]] = {side: [] for side in commands}
    for i in range(rounds):
        for side in sorted(commands, reverse=i % 2 == 1):
            results[side].append(slowest(commands[side], variation.processes))

    def median(side: str, key: str) -> str:
        return f"{statistics.median(result[key] for result in results[side]):,.0f}"

    ratios = [varied["gflops"] / base["gflops"] for varied, base in zip(results["varied"], results["base"])]
    return (
        variation.name,
        median("varied", "gflops"),
        f"{statistics.median(ratios):.2f}",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
        median("varied", "peak_rss_mib"),
        median("base", "peak_rss_mib"),
        ", ".join(results["varied"][0]["fallbacks"]) or "none",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seconds", type=float, default=2.0, help="for each run")
    parser.add_argument("--rounds", type=positive, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        binary = build(Path(folder))
        print_header(COLUMNS)
        for group in args.groups:
            for size in args.size:
                bench = [str(binary), "--size", size, "--seconds", str(args.seconds)]
                for variation in GROUPS[group](size):
                    print_row((size, *measure(variation, bench, args.rounds)))


if __name__ == "__main__":
    main()
