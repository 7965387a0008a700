"""CTranslate2 as a command like gorgoseq translate: lines in, lines out. It imports no more than it needs."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import ctranslate2

# The libraries that can multiply its matrices. It reads these variables on first use.
PRODUCTS = {
    "onednn": {"CT2_USE_MKL": "0"},
    "mkl": {"CT2_USE_MKL": "1", "CT2_PACKED_GEMM": "0"},
    "mkl-packed": {"CT2_USE_MKL": "1", "CT2_PACKED_GEMM": "1"},
}


def windows() -> Iterator[list[str]]:
    """Yields the whole lines that have arrived."""
    rest = b""
    while chunk := os.read(sys.stdin.fileno(), 1 << 20):
        *lines, rest = (rest + chunk).split(b"\n")
        if lines:
            yield [line.decode() for line in lines]


def tokenizer(model: Path) -> tuple[Callable[[str], list[str]], Callable[[list[str]], str]]:
    """Returns the functions from text to tokens, and back."""
    if (model / "spiece.model").exists():
        import sentencepiece

        pieces = sentencepiece.SentencePieceProcessor(model_file=str(model / "spiece.model"))
        return lambda line: [*pieces.encode(line, out_type=str), "</s>"], pieces.decode
    import tokenizers

    pairs = tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))
    return lambda line: pairs.encode(line).tokens, lambda tokens: pairs.decode([pairs.token_to_id(t) for t in tokens])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="a converted model, with its tokeniser")
    for name in ("--beam", "--max-length", "--threads", "--batch"):
        parser.add_argument(name, type=int, required=True)
    for name in ("--min-length", "--no-repeat"):
        parser.add_argument(name, type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="batches at a time, which share out the threads")
    parser.add_argument("--products", choices=PRODUCTS, required=True)
    args = parser.parse_args()

    os.environ.update(PRODUCTS[args.products])
    encode, decode = tokenizer(args.model)
    threads = {"inter_threads": args.workers, "intra_threads": args.threads // args.workers}
    translator = ctranslate2.Translator(str(args.model), **threads)
    for lines in windows():
        results = translator.translate_batch(
            [encode(line) for line in lines],
            max_batch_size=args.batch,  # it sorts the lines by length first
            beam_size=args.beam,
            min_decoding_length=args.min_length,
            max_decoding_length=args.max_length,
            no_repeat_ngram_size=args.no_repeat,
        )
        print(*(decode(result.hypotheses[0]) for result in results), sep="\n", flush=True)


if __name__ == "__main__":
    main()
