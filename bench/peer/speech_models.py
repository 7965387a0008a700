"""Converts one Whisper model for gorgoseq, faster-whisper and whisper.cpp."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
from ctranslate2.converters import TransformersConverter
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

# whisper.cpp has the original's names for the weights.
NAMES = {
    "model.": "", "layers": "blocks", "self_attn_layer_norm": "attn_ln", "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln", "self_attn": "attn", "encoder_attn": "cross_attn", "fc1": "mlp.0", "fc2": "mlp.2",
    "q_proj": "query", "k_proj": "key", "v_proj": "value", "out_proj": "out", "embed_tokens": "token_embedding",
    "embed_positions.weight": "positional_embedding", "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
}  # fmt: skip
SIZES = (
    *("vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers", "num_mel_bins"),
)


def token_bytes(token: str) -> bytes:
    """Undoes the spelling of byte-level BPE, which moves the bytes that do not print to U+0100 and on."""
    moved = [*range(33), *range(127, 161), 173]
    return bytes(moved[ord(c) - 256] if ord(c) >= 256 else ord(c) for c in token)


def write_ggml(name: str, path: Path) -> None:
    """In float16, which is whisper.cpp's usual and fastest unquantised form."""
    config, frames, vocabulary = (
        json.loads(Path(hf_hub_download(name, f"{file}.json")).read_text())
        for file in ("config", "preprocessor_config", "vocab")
    )
    filters = np.array(frames["mel_filters"], np.float32)
    tokens = [token_bytes(token) for token in sorted(vocabulary, key=vocabulary.get)]
    with path.open("wb") as out:
        out.write(struct.pack("<14i", 0x67676D6C, *(config[size] for size in SIZES), 1, *filters.shape))
        out.write(filters.tobytes() + struct.pack("<i", len(tokens)))
        out.writelines(struct.pack("<i", len(token)) + token for token in tokens)
        for key, weight in load_file(hf_hub_download(name, "model.safetensors")).items():
            for theirs, original in NAMES.items():
                key = key.replace(theirs, original)
            is_half = weight.ndim > 1 and "positional" not in key
            if "conv" in key and weight.ndim == 1:
                weight = weight[:, None]
            out.write(struct.pack(f"<{3 + weight.ndim}i", weight.ndim, len(key), is_half, *weight.shape[::-1]))
            out.write(key.encode() + weight.astype(np.float16 if is_half else np.float32).tobytes())


def prepare(size: str, binary: Path, folder: Path) -> None:
    """Ours are made anew, and the peers' are kept."""
    name = f"openai/whisper-{size}"
    folder.mkdir(parents=True, exist_ok=True)
    for precision, flags in {"float32": [], "int8": ["--int8"]}.items():
        out = folder / f"{precision}.safetensors"
        subprocess.run([binary, "import", name, "--force", "--out", out, *flags], check=True, capture_output=True)
    if (folder / "int8.ggml").exists():
        return
    for precision in ("float32", "int8"):
        TransformersConverter(name).convert(str(folder / precision), quantization=precision, force=True)
        shutil.copy(hf_hub_download(name, "tokenizer.json"), folder / precision)
    write_ggml(name, folder / "float32.ggml")
    quantize = ["whisper-quantize", str(folder / "float32.ggml"), str(folder / "int8.ggml"), "q8_0"]
    subprocess.run(quantize, check=True, capture_output=True)
