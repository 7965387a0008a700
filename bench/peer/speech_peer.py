"""Transcribes a recording with faster-whisper, which skips silence with its own detector, and writes SRT."""

import argparse

from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.utils import format_timestamp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("--model", required=True)
    parser.add_argument("--beam", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batch", type=int, help="windows in a batch; without it, each follows on from the last")
    args = parser.parse_args()
    model = WhisperModel(args.model, cpu_threads=args.threads)
    options = {"beam_size": args.beam, "vad_filter": True}
    if args.batch:
        model, options = BatchedInferencePipeline(model), options | {"batch_size": args.batch}
    for number, segment in enumerate(model.transcribe(args.recording, **options)[0], 1):
        start, end = (format_timestamp(time, True, ",") for time in (segment.start, segment.end))
        print(f"{number}\n{start} --> {end}\n{segment.text.strip()}\n")


if __name__ == "__main__":
    main()
