"""Compares the latency of gorgoseq serve with that of a batching loop round CTranslate2, on t5-small."""

import argparse
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from compare import FOLDER, build, print_header, print_row
from peer import positive
from pretrained import MODELS
from pretrained_models import prepare
from pretrained_peer import PRODUCTS

COLUMNS = ("Requests/s", "Median, ms", "Peer's", "99th percentile", "Peer's", "Same outputs", "Peer's settings")

# The loopback address needs no proxy, whatever the environment says.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Answer = tuple[float, str]  # milliseconds, and the text


@contextmanager
def serving(command: list[str]) -> Iterator[str]:
    """Starts a server, and gives its address."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        try:
            assert child.stdout
            if not (line := child.stdout.readline()):
                sys.exit(f"it did not start: {' '.join(command)}")
            yield line.split()[-1]
        finally:
            child.kill()


def ask(url: str, line: str, due: float) -> Answer:
    request = urllib.request.Request(url, json.dumps({"inputs": line}).encode(), {"Content-Type": "application/json"})
    with OPENER.open(request) as response:
        text = json.load(response)[0]["translation_text"]
    return 1000 * (time.perf_counter() - due), text


def send(url: str, lines: list[str], rate: float, seconds: float, seed: int) -> list[Answer]:
    """Sends sentences at random times, whether or not earlier ones have been answered. Equal seeds give equal loads."""
    chance, due, answers = random.Random(seed), time.perf_counter(), []
    with ThreadPoolExecutor(512) as clients:
        for line in chance.choices(lines, k=round(rate * seconds)):
            due += chance.expovariate(rate)
            time.sleep(max(due - time.perf_counter(), 0))
            answers.append(clients.submit(ask, url, line, due))
    return [answer.result() for answer in answers]


def percentile(answers: list[Answer], p: int) -> float:
    return statistics.quantiles((ms for ms, _ in answers), n=100, method="inclusive")[p - 1]


def tune(peer: list[str], lines: list[str], rate: float, args: argparse.Namespace) -> list[str]:
    """Finds the peer's settings with the lowest median at this rate."""

    def median(flags: list[str]) -> float:
        with serving(peer + flags) as url:
            ask(url, lines[0], 0)
            return percentile(send(url, lines, rate, args.seconds / 2, 0), 50)

    trials = itertools.product(args.products, sorted({1, args.threads}))
    return min((["--products", products, "--workers", str(workers)] for products, workers in trials), key=median)


def compare(rate: float, binary: Path, args: argparse.Namespace) -> tuple[str, ...]:
    model, folder = MODELS["t5-small"], args.work / "t5-small"
    lines = [model.prefix + line for line in args.source.read_text(encoding="utf-8").splitlines()]
    search = ["--beam", str(args.beam), *model.flags, "--threads", str(args.threads)]
    ours = [str(binary), "serve", "--listen", "127.0.0.1:0", "--model", str(folder / f"{args.precision}.safetensors")]
    peer = [sys.executable, "-B", str(FOLDER / "serve_peer.py"), "--model", str(folder / args.precision)]
    peer += ["--batch", "64", *search]
    best = tune(peer, lines, rate, args)

    with serving(ours + search) as our_url, serving(peer + best) as peer_url:
        answers: dict[str, list[Answer]] = {our_url: [], peer_url: []}
        for seed, url in itertools.product(range(args.rounds + 1), answers):
            answered = send(url, lines, rate, args.seconds, seed)
            if seed > 0:  # the first round warms both up
                answers[url] += answered
    return (
        f"{rate:g}",
        *(f"{percentile(side, p):.0f}" for p in (50, 99) for side in answers.values()),
        f"{statistics.mean(a == b for (_, a), (_, b) in zip(*answers.values())):.0%}",
        " ".join(best),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="English sentences, one on each line")
    parser.add_argument("--rate", nargs="+", type=float, default=[2, 10, 25], help="requests in a second")
    parser.add_argument("--beam", type=positive, default=1)
    parser.add_argument("--precision", choices=("float32", "int8"), default="float32")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--seconds", type=float, default=8, help="of one round")
    parser.add_argument("--products", nargs="+", choices=PRODUCTS, default=list(PRODUCTS), help="libraries to try")
    parser.add_argument("--work", type=Path, help="a folder that keeps the peer's models for later runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        args.work = args.work or Path(temporary)
        binary = build(Path(temporary), "./cmd/gorgoseq")
        prepare("t5-small", [args.precision], binary, args.work / "t5-small")
        print_header(COLUMNS)
        for rate in args.rate:
            print_row(compare(rate, binary, args))


if __name__ == "__main__":
    main()
