"""Alternates the peer's benchmarks with gorgoseq's, and prints the median ratios."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from config import BENCHMARK_SIZES, TRANSFORMERS
from peer import positive

FOLDER = Path(__file__).resolve().parent
PEER = [sys.executable, "-B", str(FOLDER / "peer.py"), "bench"]
TASKS = ("train", "greedy", "beam", "latency")
UNITS = {"train": "tokens/s", "greedy": "tokens/s", "beam": "sentences/s", "latency": "ms"}
COLUMNS = ("Benchmark", "Unit", "gorgoseq", "Peer", "Speed ratio", "Range", "Peak MiB", "Memory ratio", "Shares")
MODES = {"eager": [], "eager-mkl": ["--mkl"], "compiled": ["--compile"], "compiled-mkl": ["--compile", "--mkl"]}

Result = dict[str, Any]
Measure = Callable[[], Result]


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


def build(folder: Path, package: str = "./bench", tags: str = "") -> Path:
    binary = folder / "program.exe"  # Windows needs the suffix, and the others ignore it
    try:
        subprocess.run(["go", "build", "-tags", tags, "-o", str(binary), package], cwd=FOLDER.parents[1], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot build {package}: {error}")
    return binary


@contextmanager
def paced(command: list[str]) -> Iterator[Measure]:
    """Starts a benchmark and lets it warm up. Between rounds it waits, and takes no processor time."""
    pipe = subprocess.PIPE
    with subprocess.Popen([*command, "--paced"], stdin=pipe, stdout=pipe, encoding="utf-8") as child:

        def answer() -> str:
            return child.stdout.readline() or sys.exit(f"no result from: {' '.join(command)}")  # type: ignore[union-attr]

        def measure() -> Result:
            print(file=child.stdin, flush=True)
            return json.loads(answer())

        answer()
        yield measure


def peer_variants(benchmark: Benchmark, modes: list[str], bf16: bool) -> list[list[str]]:
    """The peer's flags for each of the ways in which it could be fastest."""
    compiles = benchmark.task == "train" and benchmark.size in TRANSFORMERS
    variants = [MODES[mode] for mode in modes if compiles or "--compile" not in MODES[mode]] or [[]]
    if bf16:  # autocast slows a small model down
        variants += [[*variant, "--bf16"] for variant in variants if "--mkl" not in variant]
    return [*variants, ["--int8"]] if benchmark.int8 else variants


def play(benchmark: Benchmark, binary: Path, args: argparse.Namespace) -> list[Round]:
    """Runs the programs in turn, in an order that is reversed at each round, and keeps the peer's best variant."""
    flags = ["--size", benchmark.size, "--task", benchmark.task, "--threads", str(args.threads)]
    flags += ["--seconds", str(args.seconds)]
    own_flags = [*flags, "--int8"] if benchmark.int8 else flags
    if args.bf16:
        own_flags = [*own_flags, "--precision", "bf16"]
    if args.device:
        own_flags = [*own_flags, "--device", args.device]
        flags += ["--device", "cpu" if "cpu" in Path(args.device).name else "cuda"]
    with ExitStack() as running:
        programs: list[Measure]
        if args.against:  # an earlier build may not know --paced, so both start afresh in each round
            programs = [partial(run, [str(program), *own_flags]) for program in (binary, args.against)]
        else:
            peers = ([*PEER, *flags, *variant] for variant in peer_variants(benchmark, args.mode, args.bf16))
            programs = [running.enter_context(paced(command)) for command in ([str(binary), *own_flags], *peers)]
        results: list[list[Result]] = [[] for _ in programs]
        for i in range(args.rounds):
            for measure, own in list(zip(programs, results))[:: -1 if i % 2 else 1]:
                own.append(measure())
    best = max(results[1:], key=lambda variant: statistics.median(map(benchmark.speed, variant)))
    return [Round(ours, peer) for ours, peer in zip(results[0], best)]


def figure(results: list[Result]) -> str:
    """The median over the rounds. A latency has its 99th percentile in brackets."""
    value = statistics.median(result["value"] for result in results)
    if results[0]["task"] != "latency":
        return f"{value:,.0f}"
    return f"{value:.2f} ({statistics.median(result['p99_ms'] for result in results):.2f})"


def summarise(benchmark: Benchmark, rounds: list[Round]) -> tuple[str, ...]:
    speeds = [benchmark.speed(r.ours) / benchmark.speed(r.peer) for r in rounds]
    ours, peer = [r.ours for r in rounds], [r.peer for r in rounds]
    own_peak, peer_peak = (max(result["peak_rss_mib"] for result in side) for side in (ours, peer))
    ceiling = max(result["ceiling_gflops"] for result in ours)
    shares = (statistics.median(result["gflops"] for result in side) / ceiling for side in (ours, peer))
    has_ceiling = not benchmark.int8 and "device" not in ours[0] and "precision" not in ours[0]
    return (
        f"{benchmark.size} {benchmark.task}{' int8' if benchmark.int8 else ''}",
        UNITS[benchmark.task],
        figure(ours),
        f"{figure(peer)} {peer[0].get('mode', '')}".strip(),
        f"{statistics.median(speeds):.2f}",
        f"{min(speeds):.2f} to {max(speeds):.2f}",
        f"{own_peak:,}; {peer_peak:,}",
        f"{own_peak / peer_peak:.2f}",
        f"{'; '.join(f'{share:.0%}' for share in shares)} of {ceiling:.0f}" if has_ceiling else "-",
    )


def print_row(cells: tuple[str, ...]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(columns: tuple[str, ...]) -> None:
    print_row(columns)
    print_row(("---",) * len(columns))


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs="+", choices=BENCHMARK_SIZES, default=list(BENCHMARK_SIZES))
    parser.add_argument("--task", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each program in each round")
    parser.add_argument("--rounds", type=positive, default=15)
    parser.add_argument("--int8", action="store_true", help="also compare decoding with int8 weights")
    parser.add_argument("--bf16", action="store_true", help="train in bfloat16, and try the peer in that too")
    parser.add_argument("--mode", nargs="+", choices=MODES, default=list(MODES), help="in which to try the peer")
    parser.add_argument("--device", help="train on this plug-in of XLA, and the peer on the same kind of processor")
    parser.add_argument("--binary", type=Path, help="a build of ./bench to use")
    parser.add_argument("--against", type=Path, help="another build of ./bench, to take the peer's place")
    args = parser.parse_args(words)
    if args.device or args.bf16:
        args.task = ["train"]
    return args


def main() -> None:
    args = parse()
    benchmarks = [
        Benchmark(size, task, int8)
        for size in args.size
        for task in args.task
        for int8 in ([False, True] if args.int8 and task != "train" else [False])
    ]
    with tempfile.TemporaryDirectory() as folder:
        binary = args.binary or build(Path(folder), tags="xla" if args.device else "")
        print(f"Threads: {args.threads}. Rounds: {args.rounds}, of {args.seconds} s or one call.\n")
        print_header(COLUMNS)
        for benchmark in benchmarks:
            print_row(summarise(benchmark, play(benchmark, binary, args)))


if __name__ == "__main__":
    main()
