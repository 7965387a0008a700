"""Makes the models that pretrained.py compares, in gorgoseq's format and in CTranslate2's."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import sentencepiece
import torch
from ctranslate2.converters import TransformersConverter
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer
from transformers import MarianConfig, MarianMTModel

T5_SMALL = "google-t5/t5-small"
OPUS_VOCABULARY = 58101


def download(name: str) -> Path:
    files = ["*config.json", "tokenizer.json", "spiece.model", "vocab.json", "merges.txt", "model.safetensors"]
    return Path(snapshot_download(name, allow_patterns=files, ignore_patterns=["*/*"]))


def opus_size(folder: Path, pieces: Path) -> None:
    """Writes a Marian model with the sizes of opus-mt-en-de, random weights and another model's pieces."""
    pad = OPUS_VOCABULARY - 1
    stack = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    sizes: dict[str, Any] = {"d_model": 512, "max_position_embeddings": 512}
    sizes |= {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in stack.items()}
    torch.manual_seed(1)
    model = MarianMTModel(MarianConfig(activation_function="swish", scale_embedding=True, **sizes))
    model.generation_config.forced_eos_token_id = None
    model.save_pretrained(folder)

    processor = sentencepiece.SentencePieceProcessor(model_file=str(pieces))
    tokens = ["</s>", "<unk>", *(processor.id_to_piece(i) for i in range(3, len(processor)))]
    tokens += [*(f"filler{i}" for i in range(len(tokens), pad)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    for name in ("source.spm", "target.spm"):
        shutil.copyfile(pieces, folder / name)


def prepare(name: str, precisions: list[str], binary: Path, folder: Path) -> None:
    """Writes PRECISION.safetensors for gorgoseq, and the folder PRECISION for CTranslate2."""
    if name == "bart-large-cnn":
        source = download("facebook/bart-large-cnn")
        tokenizer = source / "tokenizer.json"
    else:
        source = download(T5_SMALL)
        tokenizer = source / "spiece.model"
    if name == "opus-size":
        source = folder / "transformers"
        if not source.exists():
            opus_size(source, tokenizer)
    for precision in precisions:
        if not (folder / precision).exists():
            TransformersConverter(str(source)).convert(str(folder / precision), quantization=precision)
        shutil.copyfile(tokenizer, folder / precision / tokenizer.name)
        flags = ["--int8"] if precision == "int8" else []
        out = folder / f"{precision}.safetensors"
        subprocess.run([binary, "import", source, "--out", out, "--force", *flags], check=True)


def articles(sentences: list[str], model: Path, tokens: int) -> list[str]:
    """Joins sentences into texts that have just reached so many of the model's tokens."""
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    whole, text = [], ""
    for sentence in sentences:
        text = f"{text} {sentence}".strip()
        if len(tokenizer.encode(text)) >= tokens:
            whole.append(text)
            text = ""
    return whole
