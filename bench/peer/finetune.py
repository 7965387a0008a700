"""Compares the speed of fine-tuning or adapting a model with gorgoseq and with Transformers, on the same pairs."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import FOLDER, build, print_header, print_row, run
from data import read_corpus
from peer import positive
from pretrained import MODELS
from pretrained_models import T5_SMALL, download


def cpu_seconds(pid: int) -> float:
    """Returns what a process has used so far, or NaN on a system that does not say."""
    stat = Path(f"/proc/{pid}/stat")
    if not stat.exists():
        return math.nan
    user, system = stat.read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def train(command: list[str]) -> float:
    """Runs gorgoseq train, and returns the CPU time from its announcing the run to its reporting the epoch."""
    marks = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as child:
        for line in child.stderr or ():
            if " dev pairs; " in line or line.startswith("epoch 1/1:"):
                marks.append(cpu_seconds(child.pid))
            print(line, end="", file=sys.stderr)
    if child.returncode:
        sys.exit(f"exit status {child.returncode} from: {' '.join(command)}")
    return marks[-1] - marks[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs=2, help="an English file and its German translation")
    parser.add_argument("--model", type=Path, help="a folder that Transformers saved; the default is t5-small")
    parser.add_argument("--lora", type=positive, help="train an adapter of this rank")
    parser.add_argument("--products", nargs="+", choices=("mkl", "onednn", "bf16"), default=["mkl", "onednn"])
    parser.add_argument("--pairs", type=positive, default=480, help="use only the first so many")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    args = parser.parse_args()
    flags = ["--threads", str(args.threads), *(["--lora", str(args.lora)] if args.lora else [])]
    prefix = "" if args.model else MODELS["t5-small"].prefix

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        binary, original = str(build(folder, "./cmd/gorgoseq")), str(args.model or download(T5_SMALL))
        source, target, dev, base, log = (folder / name for name in ("source", "target", "dev.tsv", "base", "log"))
        sources, targets = (lines[: args.pairs] for lines in read_corpus(args.corpus))
        source.write_text("".join(f"{prefix}{line}\n" for line in sources), encoding="utf-8")
        target.write_text("".join(f"{line}\n" for line in targets), encoding="utf-8")
        dev.write_text("Thank you.\tDanke.\n")  # scoring is no part of the speed
        subprocess.run([binary, "import", original, "--out", base], check=True)

        def ours() -> tuple[float, float]:
            log.unlink(missing_ok=True)
            files = ["--init", base, "--train-src", source, "--train-tgt", target, "--dev", dev, "--log", log]
            files += ["--model", folder / "tuned"]
            cpu = train([binary, "train", *map(str, files), "--force", "--epochs", "1", *flags])
            events = map(json.loads, log.read_text().splitlines())
            return next(event["tokens_per_s"] for event in events if event["event"] == "epoch"), cpu

        def peer(products: str) -> tuple[float, float]:
            command = [sys.executable, "-B", str(FOLDER / "finetune_peer.py"), original, str(source), str(target)]
            result = run([*command, "--products", products, *flags])
            return result["tokens_per_s"], result["cpu_s"]

        best = args.products[0] if len(args.products) == 1 else max(args.products, key=peer)
        rounds = [(*ours(), *peer(best)) for _ in range(args.rounds)]

    speed, cpu, peer_speed, peer_cpu = (statistics.median(column) for column in zip(*rounds))
    ratios = [own / other for own, _, other, _ in rounds]
    ratio, spread = f"{statistics.median(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}"
    print_header(("Tokens/s", "Peer's", "Speed ratio", "Range", "CPU s", "Peer's", "Peer's products"))
    print_row((f"{speed:.0f}", f"{peer_speed:.0f}", ratio, spread, f"{cpu:.1f}", f"{peer_cpu:.1f}", best))


if __name__ == "__main__":
    main()
