"""Prints one table of gorgoseq's speed over the best of CTranslate2 and of PyTorch. Needs Linux."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import compare
import pretrained
from peer import positive
from pretrained_models import prepare

COLUMNS = ("Benchmark", "Speeds", "Speed ratio", "Range", "Peak MiB", "Peer's settings")
BOTH = ["float32", "int8"]
DECODING = {
    "t5-small": (["greedy", "beam"], BOTH),
    "opus-size": (["greedy"], BOTH),
    "bart-large-cnn": (["beam"], ["int8"]),
}
TRAINING = ("mt", "base")

Row = dict[str, str]


def decoding_rows(names: list[str], words: list[str], work: Path, folder: Path) -> Iterator[Row]:
    args = pretrained.parse([*words, "--work", str(work)])
    binary = compare.build(folder, "./cmd/gorgoseq")
    for name in names:
        tasks, precisions = DECODING[name]
        prepare(name, precisions, binary, work / name)
        for task in tasks:
            for precision in precisions:
                row = dict(zip(pretrained.COLUMNS, pretrained.compare(name, task, precision, binary, args)))
                yield row | {"Speeds": row["Inputs/s"]}


def training_rows(sizes: list[str], words: list[str], folder: Path) -> Iterator[Row]:
    has_bf16 = "bf16" in Path("/proc/cpuinfo").read_text()  # without it, the peer's autocast only emulates
    args = compare.parse([*words, "--bf16"] if has_bf16 else words)
    binary = compare.build(folder)
    for size in sizes:
        benchmark = compare.Benchmark(size, "train", int8=False)
        row = dict(zip(compare.COLUMNS, compare.summarise(benchmark, compare.play(benchmark, binary, args))))
        speed, _, mode = row["Peer"].partition(" ")
        yield row | {"Speeds": f"{row['gorgoseq']}; {speed}", "Peer's settings": mode}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="English sentences, one on each line")
    parser.add_argument("--only", nargs="+", choices=[*DECODING, *TRAINING], default=[*DECODING, *TRAINING])
    parser.add_argument("--sentences", type=positive, default=512, help="use only the first so many")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--mode", nargs="+", choices=compare.MODES, default=list(compare.MODES), help="of PyTorch")
    parser.add_argument("--work", type=Path, help="a folder that keeps the peer's models for later runs")
    args = parser.parse_args()

    shared = ["--threads", str(args.threads), "--rounds", str(args.rounds)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        decoding = [args.source, "--sentences", str(args.sentences), *shared]
        compare.print_header(COLUMNS)
        for rows in (
            decoding_rows([name for name in args.only if name in DECODING], decoding, args.work or folder, folder),
            training_rows([name for name in args.only if name in TRAINING], [*shared, "--mode", *args.mode], folder),
        ):
            for row in rows:
                compare.print_row(tuple(row[column] for column in COLUMNS))


if __name__ == "__main__":
    main()
