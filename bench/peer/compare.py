"""Alternates the peer's benchmarks with gorgoseq's, and prints the median ratios."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from config import SIZES
from peer import positive

FOLDER = Path(__file__).resolve().parent
PEER = [sys.executable, "-B", str(FOLDER / "peer.py"), "bench"]
TASKS = ("train", "greedy", "beam", "latency")
UNITS = {"train": "tokens/s", "greedy": "tokens/s", "beam": "sentences/s", "latency": "ms"}
COLUMNS = ("Benchmark", "Unit", "gorgoseq", "Peer", "Speed ratio", "Range", "Memory ratio", "Share of GEMM")

Result = dict[str, Any]


@dataclass(frozen=True)
class Benchmark:
    size: str
    task: str
    int8: bool

    def speed(self, result: Result) -> float:
        """A figure for which more is better."""
        return 1 / result["value"] if self.task == "latency" else result["value"]


@dataclass(frozen=True)
class Round:
    ours: Result
    peer: Result


def run(command: list[str]) -> Result:
    """Returns the JSON on the last line of the command's output."""
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode or not done.stdout.strip():
        sys.exit(f"no result (exit status {done.returncode}) from: {' '.join(command)}")
    return json.loads(done.stdout.strip().splitlines()[-1])


def build(folder: Path, package: str = "./bench") -> Path:
    binary = folder / "program.exe"  # Windows needs the suffix, and the others ignore it
    try:
        subprocess.run(["go", "build", "-o", str(binary), package], cwd=FOLDER.parents[1], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot build {package}: {error}")
    return binary


def best_gemm(common: list[str]) -> float:
    result = run([*PEER, "--task", "gemm", *common])
    return max(*result["gflops"].values(), *result["gflops_prepacked"].values())


def play(benchmark: Benchmark, binary: Path, common: list[str], ours_first: bool) -> Round:
    """With int8, the peer's result is the better of its two precisions."""
    flags = ["--size", benchmark.size, "--task", benchmark.task, *common]
    precisions = [[], ["--int8"]] if benchmark.int8 else [[]]

    def ours() -> Result:
        return run([str(binary), *flags, *precisions[-1]])

    def peer() -> Result:
        return max((run([*PEER, *flags, *precision]) for precision in precisions), key=benchmark.speed)

    return Round(ours=ours(), peer=peer()) if ours_first else Round(peer=peer(), ours=ours())


def figure(results: list[Result]) -> str:
    """The median over the rounds. A latency has its 99th percentile in brackets."""
    value = statistics.median(result["value"] for result in results)
    if results[0]["task"] != "latency":
        return f"{value:,.0f}"
    return f"{value:.2f} ({statistics.median(result['p99_ms'] for result in results):.2f})"


def summarise(benchmark: Benchmark, rounds: list[Round], gemm: float) -> tuple[str, ...]:
    speeds = [benchmark.speed(r.ours) / benchmark.speed(r.peer) for r in rounds]
    memory = statistics.median(r.ours["peak_rss_mib"] / r.peer["peak_rss_mib"] for r in rounds)
    # Both sides do the same work, so the peer's count of operations serves for ours.
    gflops = statistics.median(speed * r.peer["gflops"] for speed, r in zip(speeds, rounds))
    return (
        f"{benchmark.size} {benchmark.task}{' int8' if benchmark.int8 else ''}",
        UNITS[benchmark.task],
        figure([r.ours for r in rounds]),
        figure([r.peer for r in rounds]),
        f"{statistics.median(speeds):.2f}",
        f"{min(speeds):.2f} to {max(speeds):.2f}",
        f"{memory:.2f}",
        "-" if benchmark.int8 else f"{gflops / gemm:.0%}",
    )


def print_row(cells: tuple[str, ...]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(columns: tuple[str, ...]) -> None:
    print_row(columns)
    print_row(("---",) * len(columns))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--task", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--seconds", type=float, default=5.0, help="for each run")
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--int8", action="store_true", help="also compare decoding with int8 weights")
    return parser.parse_args()


def main() -> None:
    args = parse()
    common = ["--threads", str(args.threads), "--seconds", str(args.seconds)]
    benchmarks = [
        Benchmark(size, task, int8)
        for size in args.size
        for task in args.task
        for int8 in ([False, True] if args.int8 and task != "train" else [False])
    ]
    with tempfile.TemporaryDirectory() as folder:
        binary = build(Path(folder))
        gemm = max(best_gemm(common) for _ in range(args.rounds))
        print(f"Threads: {args.threads}. Rounds: {args.rounds}. The peer's best GEMM rate: {gemm:.0f} GFLOP/s.\n")
        print_header(COLUMNS)
        for benchmark in benchmarks:
            rounds = [play(benchmark, binary, common, ours_first=i % 2 == 1) for i in range(args.rounds)]
            print_row(summarise(benchmark, rounds, gemm))


if __name__ == "__main__":
    main()
