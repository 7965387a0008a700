"""Compares gorgoseq with CTranslate2 on the same pretrained weights, sentences and threads. Needs Linux."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from subprocess import PIPE

from compare import FOLDER, build, print_header, print_row
from peer import positive
from pretrained_models import articles, prepare
from pretrained_peer import PRODUCTS

COLUMNS = (
    *("Benchmark", "Inputs/s", "Speed ratio", "Range", "By CPU time"),
    *("Peak MiB", "First answer, s", "Same outputs", "Peer's settings"),
)
ARTICLES, ARTICLE_TOKENS = 8, 800


@dataclass(frozen=True)
class Model:
    flags: tuple[str, ...]  # that limit an output
    prefix: str = ""
    batches: tuple[int, ...] = (32, 16, 64, 128)  # the peer's sizes to try
    reads_articles: bool = False


MODELS = {
    "t5-small": Model(("--max-length", "128"), prefix="translate English to German: "),
    # Random weights never end a sentence, so every output has the same length.
    "opus-size": Model(("--min-length", "16", "--max-length", "16")),
    # Rounding changes a summary, and must not change the amount of work.
    "bart-large-cnn": Model(
        ("--min-length", "64", "--max-length", "64", "--no-repeat", "3"), batches=(4, 2, 1), reads_articles=True
    ),
}
BEAMS = {"greedy": 1, "beam": 4, "single": 1}


@dataclass(frozen=True)
class Run:
    first_answer: float  # seconds from the start of the process
    speed: float  # sentences for each second after that
    cpu_speed: float  # and for each second of CPU time, which a busy machine changes less
    peak_mib: float
    outputs: list[str]


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(command: list[str], lines: list[str], single: bool) -> Run:
    """Asks a fresh process for one line, and then for all: at once, or each after the last has been answered."""
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile() as messages,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=messages, pipesize=1 << 20) as child,
    ):

        def send(some: list[str]) -> None:
            assert child.stdin
            child.stdin.write("".join(f"{line}\n" for line in some).encode())
            child.stdin.flush()

        def receive() -> str:
            assert child.stdout
            if line := child.stdout.readline():
                return line.decode()
            messages.seek(0)
            sys.exit(f"{messages.read().decode()}no answer from: {' '.join(command)}")

        def ask(line: str) -> str:
            send([line])
            return receive()

        ask(lines[0])
        ready, cpu_ready = time.perf_counter(), cpu_seconds(child.pid)
        if not single:
            threading.Thread(target=send, args=(lines,)).start()
        outputs = [ask(line) if single else receive() for line in lines]
        seconds, cpu = time.perf_counter() - ready, cpu_seconds(child.pid) - cpu_ready
        # The child's own high-water mark: its rusage would include this process's size at the fork.
        peak_kib = int(Path(f"/proc/{child.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return Run(ready - start, len(lines) / seconds, len(lines) / max(cpu, 0.01), peak_kib / 1024, outputs)


def tune(command: list[str], model: Model, lines: list[str], single: bool, args: argparse.Namespace) -> list[str]:
    """Finds the peer's fastest settings by trial, one kind after another."""
    kinds = {"--products": args.products, "--workers": [1], "--batch": [1]}
    if not single:
        kinds |= {"--workers": sorted({1, args.threads}), "--batch": args.batch or model.batches}
    best = {flag: values[0] for flag, values in kinds.items()}

    def flags(settings: dict[str, object]) -> list[str]:
        return [str(word) for setting in settings.items() for word in setting]

    @cache
    def speed(*trial: str) -> float:
        return measure([*command, *trial], lines, single).speed

    for flag, values in kinds.items():
        if len(values) > 1:
            best[flag] = max(values, key=lambda v: speed(*flags(best | {flag: v})))
    return flags(best)


def compare(name: str, task: str, precision: str, binary: Path, args: argparse.Namespace) -> tuple[str, ...]:
    model, folder, single = MODELS[name], args.work / name, task == "single"
    lines = [model.prefix + line for line in args.source.read_text(encoding="utf-8").splitlines()]
    if model.reads_articles:
        lines = articles(lines, folder / precision, ARTICLE_TOKENS)[:ARTICLES]
    lines = lines[: args.sentences]
    search = ["--beam", str(BEAMS[task]), *model.flags, "--threads", str(args.threads)]
    ours = [str(binary), "translate", "--raw", "--model", str(folder / f"{precision}.safetensors"), *search]
    peer = [sys.executable, "-B", str(FOLDER / "pretrained_peer.py"), "--model", str(folder / precision), *search]
    best = tune(peer, model, lines, single, args)

    our_runs: list[Run] = []
    peer_runs: list[Run] = []
    turns = [(ours, our_runs), (peer + best, peer_runs)]
    for _ in range(args.rounds):
        for command, runs in turns:
            runs.append(measure(command, lines, single))
        turns.reverse()

    def medians(figure: Callable[[Run], float], digits: int) -> str:
        return "; ".join(f"{statistics.median(map(figure, runs)):,.{digits}f}" for runs in (our_runs, peer_runs))

    ratios = [a.speed / b.speed for a, b in zip(our_runs, peer_runs)]
    return (
        f"{name} {task} {precision}",
        medians(lambda run: run.speed, 2 if model.reads_articles else 1),
        f"{statistics.median(ratios):.2f}",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
        f"{statistics.median(a.cpu_speed / b.cpu_speed for a, b in zip(our_runs, peer_runs)):.2f}",
        medians(lambda run: run.peak_mib, 0),
        medians(lambda run: run.first_answer, 2),
        f"{statistics.mean(a == b for a, b in zip(our_runs[0].outputs, peer_runs[0].outputs)):.0%}",
        " ".join(best),
    )


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="English sentences, one on each line")
    parser.add_argument("--sentences", type=positive, help="use only the first so many")
    parser.add_argument("--model", nargs="+", choices=MODELS, default=["t5-small", "opus-size"])
    parser.add_argument("--task", nargs="+", choices=BEAMS, default=list(BEAMS))
    parser.add_argument("--precision", nargs="+", choices=("float32", "int8"), default=["float32", "int8"])
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--batch", nargs="+", type=positive, help="the peer's sizes to try")
    parser.add_argument("--products", nargs="+", choices=PRODUCTS, default=list(PRODUCTS), help="and its libraries")
    parser.add_argument("--work", type=Path, help="a folder that keeps the peer's models for later runs")
    return parser.parse_args(words)


def main() -> None:
    args = parse()
    with tempfile.TemporaryDirectory() as temporary:
        args.work = args.work or Path(temporary)
        binary = build(Path(temporary), "./cmd/gorgoseq")
        for name in args.model:
            prepare(name, args.precision, binary, args.work / name)
        print(f"Threads: {args.threads}. Rounds: {args.rounds}.\n")
        print_header(COLUMNS)
        for name in args.model:
            for task in args.task:
                for precision in args.precision:
                    print_row(compare(name, task, precision, binary, args))


if __name__ == "__main__":
    main()
