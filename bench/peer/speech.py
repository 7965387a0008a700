"""Compares gorgoseq with faster-whisper and whisper.cpp on one long recording. Needs Linux, and GNU time."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compare import FOLDER, build, print_header, print_row
from peer import positive
from speech_models import prepare
from speech_recording import Recording, join

PEERS = ("batched", "sequential", "whisper.cpp")
COLUMNS = ("Benchmark", "Program", "Seconds", "Our speed over its", "MiB", "Word error rate", "Words over no speech")
CUE = re.compile(r"(\d+):(\d+):([\d,]+) --> (\d+):(\d+):([\d,]+)\n(.*?)\n\n", re.DOTALL)


@dataclass(frozen=True)
class Run:
    seconds: float  # of the whole process
    peak_mib: float
    subtitles: str


def measure(command: list[str], output: Path | None) -> Run:
    """The subtitles come from standard output, or else from a file."""
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["/usr/bin/time", "-f", "%e %M", "-o", figures.name, *command]
        done = subprocess.run(timed, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{done.stderr}failed: {' '.join(command)}")
        seconds, peak_kib = map(float, figures.read().split())
    return Run(seconds, peak_kib / 1024, output.read_text(errors="replace") if output else done.stdout)


def quality(subtitles: str, recording: Recording, binary: Path) -> tuple[str, str]:
    """The word error rate, and the words of the cues that lie inside the silence or the noise."""
    words, invented = [], 0
    for *clock, text in CUE.findall(subtitles):
        h1, m1, s1, h2, m2, s2 = (float(number.replace(",", ".")) for number in clock)
        start, end = 3600 * h1 + 60 * m1 + s1, 3600 * h2 + 60 * m2 + s2
        spoken = re.sub(r"\[.*?\]|\(.*?\)", " ", text).split()  # whisper.cpp names other sounds in brackets
        words += spoken
        invented += len(spoken) * any(low - 1 <= start and end <= high + 1 for low, high in recording.empty)
    hypothesis, reference = (recording.path.with_suffix(suffix) for suffix in (".hyp", ".ref"))
    hypothesis.write_text(" ".join(words) + "\n")
    reference.write_text(recording.text + "\n")
    score = [str(binary), "score", "--metric", "edit", "--fold", "--ref", str(reference), str(hypothesis)]
    return re.findall(r"\d+\.\d+", subprocess.check_output(score, text=True))[0], str(invented)


def compare(size: str, precision: str, recording: Recording, binary: Path, args: argparse.Namespace) -> None:
    model, sound, written = args.work / size / precision, str(recording.path), args.work / "whisper"
    search = ["--beam", str(args.beam), "--threads", str(args.threads)]
    faster = [sys.executable, "-B", str(FOLDER / "speech_peer.py"), sound, "--model", str(model), *search]
    cpp = ["whisper-cli", "-m", f"{model}.ggml", "-f", sound, "-l", "auto", "-osrt", "-of", str(written)]
    commands = {
        "gorgoseq": [str(binary), "transcribe", sound, "--model", f"{model}.safetensors", "--format", "srt", *search],
        "batched": [*faster, "--batch", str(args.batch)],
        "sequential": faster,
        "whisper.cpp": [*cpp, "-bs", str(args.beam), "-t", str(args.threads)],
    }
    runs: dict[str, list[Run]] = {name: [] for name in ("gorgoseq", *args.peer)}
    for number in range(args.rounds):
        for name in list(runs)[:: -1 if number % 2 else 1]:
            runs[name].append(measure(commands[name], written.with_suffix(".srt") if name == "whisper.cpp" else None))
    for name, own in runs.items():
        ratio = statistics.median(theirs.seconds / ours.seconds for ours, theirs in zip(runs["gorgoseq"], own))
        seconds, peak = statistics.median(run.seconds for run in own), max(run.peak_mib for run in own)
        (args.work / f"{size}-{precision}-{name}.srt").write_text(own[0].subtitles)
        scores = quality(own[0].subtitles, recording, binary)
        print_row((f"{size} {precision}", name, f"{seconds:.1f}", f"{ratio:.2f}", f"{peak:.0f}", *scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs="+", default=["base", "small"])
    parser.add_argument("--precision", nargs="+", choices=("float32", "int8"), default=["float32", "int8"])
    parser.add_argument("--peer", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--language", default="en", help="of the prompts; no program is told it")
    parser.add_argument("--minutes", type=float, help="use only so much of the prompts")
    parser.add_argument("--beam", type=positive, default=5)
    parser.add_argument("--batch", type=positive, default=8, help="faster-whisper's")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=1)
    parser.add_argument("--work", type=Path, help="a folder that keeps the peers' models, and the subtitles")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        args.work = args.work or Path(temporary)
        binary = build(Path(temporary), "./cmd/gorgoseq")
        for size in args.size:
            prepare(size, binary, args.work / size)
        recording = join(args.work / "prompts.wav", args.language, args.minutes)
        print(f"Recording: {recording.seconds:.0f} s. Threads: {args.threads}. Rounds: {args.rounds}.\n")
        print_header(COLUMNS)
        for size in args.size:
            for precision in args.precision:
                compare(size, precision, recording, binary, args)


if __name__ == "__main__":
    main()
