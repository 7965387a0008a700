"""Records what the tokenisers of Transformers do, for the tests of package tokenizers.

    python record.py tiny
        trains the small tokenisers in this folder on made-up text, and records their cases.

    python record.py real OUT [--text FILE]... NAME...
        copies the tokenisers of models on the hub into OUT, and records them on 10,000 awkward strings
        and on each line of the files. Then run:  TOKENIZER_CASES=OUT go test -run Transformers ./text/tokenizers

It needs transformers, sentencepiece and protobuf.
"""

import argparse
import gzip
import io
import json
import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sentencepiece
import transformers
from huggingface_hub import snapshot_download
from tokenizers import AddedToken, ByteLevelBPETokenizer, decoders, models
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

HERE = Path(__file__).parent

WORDS = (
    "the a house dog man woman is are small red and of in with Haus ist klein Straße über müde café "
    "It's don't we're I'll 12 3.5 2016 (see) well-known . , ! ? ; : \"so\""
).split()
SPACES = [*"   ", "  ", "     ", "\t", "\n", "\r\n", "\r", "\u00a0", "\u2003", "\u3000", "\u2028", "\x85", "\x1c"]
ODD = [
    *"<s> </s> <pad> <unk> <mask> <extra_id_0> <extra_id_1> <extra_id_11> <extra_id_ <new> [A] Ａb <sep>".split(),
    *">>de<< >>xx<< >> << ▁ ▁▁ Ġ ' 's 'S 're n't ... ﬁ ½ ² Ａ ｶﾞ ㈱ ™ … ´ ¨ İ ß ǆ ﷺ".split(),
    *"e\u0301 A\u030a ª\u0301 Ａ\u0301 \u1112\u1161\u11ab \u0958\u0301 क्षि \u0600a a\u0323\u0307".split(),
    *"😀 👍🏽 👨\u200d👩\u200d👧 🇩🇪🇫 ❤\ufe0f 1\ufe0f\u20e3".split(),
    *"\x00\x01\x7f\xad\u200b\u200c\u200d\u200e\u202e\ufeff\ufffd\u0301\ue000\U0010ffff",
    " ' ",
    " .",
]
SCRIPTS = [
    (0x00, 0x7F), (0x80, 0x24F), (0x300, 0x36F), (0x370, 0x52F), (0x590, 0x6FF), (0x900, 0x97F), (0xE00, 0xE7F),
    (0x1100, 0x11FF), (0x2000, 0x27BF), (0x3040, 0x33FF), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3), (0xFB00, 0xFFFF),
    (0x1D400, 0x1D7FF), (0x1F300, 0x1FAFF),
]  # fmt: skip


def awkward(count: int) -> Iterator[str]:
    """Mixes words with other scripts, emoji, control characters, runs of spaces and special tokens."""
    draw = random.Random(1)

    def part() -> str:
        low, high = draw.choice(SCRIPTS)
        letters = "".join(chr(draw.randint(low, high)) for _ in range(draw.randint(1, 5)))
        repeated = draw.choice("a0.-!e ") * draw.randint(2, 30)
        choices = [draw.choice(WORDS), draw.choice(SPACES), draw.choice(ODD), letters, repeated]
        return draw.choices(choices, [6, 6, 5, 3, 1])[0]

    yield from ["", " ", ">>de<< the house", "the dog </s>"]
    for _ in range(count - 4):
        yield "".join(part() for _ in range(draw.randint(1, 12)))


def record(folder: Path, tokenizer: Any, texts: list[str], drawn: int) -> None:
    """Writes the ids of each text on each side, and the text of those ids and of random ones."""
    draw = random.Random(2)
    size = len(getattr(tokenizer, "target_encoder", tokenizer))
    cases: list[dict[str, Any]] = []
    for text in texts:
        source = tokenizer(text).input_ids
        target = tokenizer(text_target=text).input_ids if hasattr(tokenizer, "spm_target") else source
        cases.append({"text": text, "ids": target} | ({} if source == target else {"source_ids": source}))
    for _ in range(drawn):
        cases.append({"ids": [draw.randrange(draw.choice([min(size, 300), size])) for _ in range(draw.randint(0, 8))]})
    for case in cases:
        case["decoded"] = tokenizer.decode(case["ids"], skip_special_tokens=True)
    saved = {"class": type(tokenizer).__name__, "transformers": transformers.__version__, "cases": cases}
    (folder / "cases.json.gz").write_bytes(gzip.compress(json.dumps(saved).encode(), compresslevel=6, mtime=0))


def made_up(seed: int) -> list[str]:
    draw = random.Random(seed)
    words = draw.sample(WORDS, len(WORDS) - 4) + ["aaaa", "000", "...."]
    return [" ".join(draw.choices(words, k=draw.randint(2, 9))) for _ in range(400)]


# A normaliser with a few rules of each kind. The usual one has 230 kB.
RULES = {
    "\t": " ", "\n": " ", "\r": " ", "\u00a0": " ", "\u3000": " ", "\u200d": " ", "\x01": "", "\x7f": "",
    "ﬁ": "fi", "½": "1⁄2", "…": "...", "´": " \u0301", "ª": "a", "Ａ": "A", "Ａ\u0301": "Á", "e\u0301": "é",
    "A\u030a": "Å", "\u1112\u1161": "하", "\u1112\u1161\u11ab": "한",
}  # fmt: skip


def train_pieces(seed: int, **options: Any) -> bytes:
    def points(text: str) -> str:
        return " ".join(f"{ord(c):X}" for c in text)

    model = io.BytesIO()
    size = 90 + 256 * options.get("byte_fallback", False) + 60 * ("model_type" in options)
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.writelines(f"{points(old)}\t{points(new)}\n" for old, new in RULES.items())
        rules.flush()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(made_up(seed)), model_writer=model, normalization_rule_tsv=rules.name,
            vocab_size=size, hard_vocab_limit=False, num_threads=1, minloglevel=2, **options,
        )  # fmt: skip
    # The model names the temporary file, which would make each run's bytes differ.
    return model.getvalue().replace(rules.name.encode(), b"-" * len(rules.name))


def write(name: str, files: dict[str, Any]) -> Path:
    folder = HERE / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file, content in files.items():
        (folder / file).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder


def saved_with_more_tokens(name: str, original: Path) -> Path:
    tokenizer = transformers.AutoTokenizer.from_pretrained(original)
    tokenizer.add_tokens(["<new>", "Ａb", AddedToken("[A]", lstrip=True, rstrip=True, normalized=False)])
    tokenizer.save_pretrained(write(name, {}))
    return HERE / name


def tiny_t5() -> list[Path]:
    config = {"tokenizer_class": "T5Tokenizer", "extra_ids": 12, "clean_up_tokenization_spaces": True}
    pieces = train_pieces(1, pad_id=0, eos_id=1, unk_id=2, bos_id=-1, user_defined_symbols=["<sep>"])
    original = write("t5-spm", {"spiece.model": pieces, "tokenizer_config.json": config})
    return [original, saved_with_more_tokens("t5", original)]


def tiny_t5_bytes() -> None:
    """Transformers 5 turns T5's byte fallback off, so its backend is told to use it, as in Transformers 4."""
    config = {"tokenizer_class": "T5Tokenizer", "extra_ids": 12}
    pieces = train_pieces(1, pad_id=0, eos_id=1, unk_id=2, bos_id=-1, byte_fallback=True)
    original = write("t5-spm-bytes", {"spiece.model": pieces, "tokenizer_config.json": config})
    tokenizer = transformers.AutoTokenizer.from_pretrained(original)
    backend = tokenizer.backend_tokenizer
    vocabulary = [tuple(piece) for piece in json.loads(backend.to_str())["model"]["vocab"]]
    backend.model = models.Unigram(vocabulary, unk_id=2, byte_fallback=True)
    backend.decoder = decoders.Sequence([decoders.ByteFallback(), backend.decoder])
    saved = write("t5-bytes", {"tokenizer.json": backend.to_str().encode(), "tokenizer_config.json": config})
    for folder in original, saved:  # no random ids: we mend broken characters as SentencePiece does, and it does not
        record(folder, tokenizer, list(awkward(200)), 0)


def tiny_byt5() -> list[Path]:
    original = write("byt5", {"tokenizer_config.json": {"tokenizer_class": "ByT5Tokenizer"}})
    return [original, saved_with_more_tokens("byt5-added", original)]


def tiny_marian() -> list[Path]:
    def vocabulary(*models: bytes) -> dict[str, int]:
        """Numbers the pieces in an order of its own, and leaves a few out."""
        processors = [sentencepiece.SentencePieceProcessor(model_proto=model) for model in models]
        pieces = sorted({p.id_to_piece(i) for p in processors for i in range(3, len(p))} - {"▁well", "ß"})
        return {token: i for i, token in enumerate(["</s>", "<unk>", ">>de<<", *pieces, "<pad>"])}

    source, target = train_pieces(2), train_pieces(3)
    files = {"source.spm": source, "target.spm": target}
    config = {"tokenizer_class": "MarianTokenizer"}
    joint = files | {"vocab.json": vocabulary(source, target), "tokenizer_config.json": config}
    apart = {"vocab.json": vocabulary(source), "target_vocab.json": vocabulary(target)}
    for side in apart.values():  # Transformers gives <pad> the source's id on both sides
        side["<pad>"], side[">>de<<"] = side[">>de<<"], side["<pad>"]
    separate = files | apart | {"tokenizer_config.json": config | {"separate_vocabs": True}}
    pieces = train_pieces(2, byte_fallback=True)
    in_bytes = joint | {"source.spm": pieces, "target.spm": pieces, "vocab.json": vocabulary(pieces)}
    return [write("marian", joint), write("marian-separate", separate), write("marian-bytes", in_bytes)]


def tiny_bart() -> list[Path]:
    model = ByteLevelBPETokenizer()
    model.train_from_iterator(made_up(4), 380, show_progress=False, special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    config = {"tokenizer_class": "BartTokenizer", "clean_up_tokenization_spaces": True}
    original = write("bart-merges", {"tokenizer_config.json": config})
    model.save_model(str(original))
    saved = saved_with_more_tokens("bart", original)
    (original / "tokenizer_config.json").write_text(json.dumps(config | {"add_prefix_space": True}))
    return [original, saved]


def tiny_multilingual(unigram: bytes, bpe: bytes) -> list[Path]:
    """Each reads French unless it is told otherwise."""
    file = "sentencepiece.bpe.model"
    config: dict[str, Any] = {"tokenizer_class": "MBart50Tokenizer", "src_lang": "fr_XX"}
    mbart = write("mbart50-spm", {file: unigram, "tokenizer_config.json": config})

    config = {"tokenizer_class": "NllbTokenizer", "src_lang": "fra_Latn", "legacy_behaviour": False}
    config["extra_special_tokens"] = "arb_Arab deu_Latn eng_Latn fra_Latn nob_Latn pbt_Arab zho_Hans zho_Hant".split()
    nllb = write("nllb", {file: bpe, "tokenizer_config.json": config})

    processor = sentencepiece.SentencePieceProcessor(model_proto=bpe)
    pieces = sorted({processor.id_to_piece(i) for i in range(3, len(processor))} - {"ß"})
    vocabulary = {token: i for i, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    languages = [f"__{code}__" for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]]
    config = {"tokenizer_class": "M2M100Tokenizer", "src_lang": "fr", "tgt_lang": "de"}
    config["additional_special_tokens"] = languages
    m2m = write("m2m100", {file: bpe, "vocab.json": vocabulary, "tokenizer_config.json": config})
    return [mbart, saved_with_more_tokens("mbart50", mbart), saved_with_more_tokens("nllb", nllb), m2m]


def tiny_pegasus(pieces: bytes) -> list[Path]:
    config = {"tokenizer_class": "PegasusTokenizer"}
    original = write("pegasus-spm", {"spiece.model": pieces, "tokenizer_config.json": config})
    return [original, saved_with_more_tokens("pegasus", original)]


def tiny_renumbered() -> list[Path]:
    pegasus = train_pieces(1, pad_id=0, eos_id=1, unk_id=2, bos_id=-1, user_defined_symbols=["<n>"])
    return tiny_multilingual(train_pieces(1), train_pieces(1, model_type="bpe")) + tiny_pegasus(pegasus)


def real(name: str, out: Path) -> list[Path]:
    """Copies a model's tokeniser and, if it has two forms, the older one apart."""
    patterns = ["*token*.json", "config.json", "*vocab.json", "merges.txt", "spiece.model", "*.spm", "*.model"]
    files = Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*"]))
    copies = {out / Path(name).name: ""}
    if (files / "tokenizer.json").exists():
        copies[out / f"{Path(name).name}-older"] = "tokenizer.json"
    for folder, left_out in copies.items():
        folder.mkdir(parents=True, exist_ok=True)
        for file in {file for pattern in patterns for file in files.glob(pattern) if file.name != left_out}:
            shutil.copyfile(file, folder / file.name)
    if (files / "spiece.model").exists():
        return [*copies, as_marian(files / "spiece.model", out / f"{Path(name).name}-as-marian")]
    return list(copies)


def as_marian(pieces: Path, folder: Path) -> Path:
    """Makes a Marian tokeniser of full size from another model's pieces."""
    folder.mkdir(exist_ok=True)
    for side in "source.spm", "target.spm":
        shutil.copyfile(pieces, folder / side)
    processor = sentencepiece.SentencePieceProcessor(model_file=str(pieces))
    tokens = sorted({processor.id_to_piece(i) for i in range(len(processor))} | {">>de<<", "<pad>"})
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "MarianTokenizer"}))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("tiny")
    hub = commands.add_parser("real")
    hub.add_argument("out", type=Path)
    hub.add_argument("--text", type=Path, action="append", default=[])
    hub.add_argument("names", nargs="+")
    arguments = parser.parse_args()

    if arguments.command == "tiny":
        tiny_t5_bytes()
        folders = tiny_t5() + tiny_byt5() + tiny_marian() + tiny_bart() + tiny_renumbered()
        texts, drawn = list(awkward(200)), 60
    else:
        folders = [folder for name in arguments.names for folder in real(name, arguments.out)]
        lines = [line for file in arguments.text for line in file.read_bytes().decode().split("\n")]
        texts, drawn = [*awkward(10_000), *lines], 2000
    for folder in folders:
        record(folder, transformers.AutoTokenizer.from_pretrained(folder), texts, drawn)


if __name__ == "__main__":
    main()
