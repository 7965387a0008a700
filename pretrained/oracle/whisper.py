"""Transformers' results for Whisper.

python -B whisper.py                writes the made-up models, and records the results on them and on whisper-tiny
python -B whisper.py MODEL CLIP...  prints those of another model for files at 16 kHz, one on each line
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import soundfile
import torch
from safetensors.torch import save_file
from transformers import AutoTokenizer, WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from reference import TESTDATA
from tiny import TOKENIZERS, Json, write_json

RATE = 16000
type Samples = npt.NDArray[np.float32]
SPECIALS = ["endoftext", "startoftranscript", "en", "de", "zh", "translate", "transcribe"]
SPECIALS += ["startoflm", "startofprev", "nospeech", "notimestamps"]
# The length and the first pitch of each generated sound. The Go tests make the same.
SOUNDS = [(32000, 300), (9001, 1200), (20000, 150), (31900, 2500)]


def chirp(length: int, pitch: int) -> Samples:
    """A rising tone that swells and fades, over a faint hiss."""
    n = np.arange(length)
    t, hiss = n / RATE, (n * n * 7919 + n * 104729) % 2003 / 2003 - 0.5
    return (0.4 * np.sin(2 * np.pi * pitch * t * (1 + t)) * np.sin(5 * t) + 0.002 * hiss).astype(np.float32)


class Listener:
    def __init__(self, model: str | Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.extractor = WhisperFeatureExtractor.from_pretrained(model)
        self.model = WhisperForConditionalGeneration.from_pretrained(model, dtype=torch.float32).eval()

    @torch.no_grad()
    def hear(self, samples: Samples) -> Json:
        """The greedy text, with at most as many tokens as gorgoseq allows, and its scores."""
        frames = self.extractor(samples, sampling_rate=RATE, return_tensors="pt").input_features
        encoded, config = self.model.get_encoder()(frames), self.model.generation_config
        options: dict[str, Any] = {"task": "transcribe"} if config.is_multilingual else {}
        limit = min(
            self.model.config.max_target_positions - 1, min(len(samples) + 800, frames.size(2) * 160) // 480 + 20
        )
        opening = 3 if config.is_multilingual else 1
        options |= {"max_new_tokens": limit - opening, "return_dict_in_generate": True}
        ids = self.model.generate(encoder_outputs=encoded, **options).sequences
        scores = self.model(encoder_outputs=encoded, decoder_input_ids=ids[:, :-1]).logits[0].log_softmax(-1)
        own = scores[range(ids.size(1) - 1), ids[0, 1:]]
        return {
            "text": self.tokenizer.decode(ids[0], skip_special_tokens=True, clean_up_tokenization_spaces=False).strip(),
            "language": self.tokenizer.decode(ids[0, 1]).strip("<|>") if config.is_multilingual else "en",
            "log_probability": own[opening:].mean().item(),
            "no_speech": scores[0, config.no_timestamps_token_id - 1].exp().item(),
            "frames": frames[0].T.flatten()[::997].tolist(),  # a few, evenly spread
        }


def write_tiny(folder: Path, is_multilingual: bool, sizes: Json) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy(TOKENIZERS / "bart-merges" / "merges.txt", folder)
    words = [
        word
        for word in json.loads((TOKENIZERS / "bart-merges" / "vocab.json").read_text())
        if len(word) < 2 or word[0] != "<"
    ]
    (folder / "vocab.json").write_text(json.dumps({word: i for i, word in enumerate(words)}, ensure_ascii=False))
    ids = {name: len(words) + i for i, name in enumerate(SPECIALS)}
    added = {i: {"content": f"<|{name}|>", "special": True} for name, i in ids.items()}
    named = dict.fromkeys(("bos_token", "eos_token", "unk_token", "pad_token"), "<|endoftext|>")
    write_json(
        folder / "tokenizer_config.json", {"tokenizer_class": "WhisperTokenizer", "added_tokens_decoder": added} | named
    )
    write_json(folder / "preprocessor_config.json", {"feature_size": sizes["num_mel_bins"], "chunk_length": 2})

    end = ids["endoftext"]
    tokens = dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), end) | {"decoder_start_token_id": end + 1}
    config = tokens | sizes | {"model_type": "whisper", "vocab_size": end + len(ids), "d_model": 8, "encoder_layers": 2}
    config |= {
        f"{stack}_{key}": 2 if "heads" in key else 12
        for stack in ("encoder", "decoder")
        for key in ("attention_heads", "ffn_dim")
    }
    config |= {"max_source_positions": 100, "max_target_positions": 32}
    write_json(folder / "config.json", config)
    # Only letters, and words that start with a space, so that the text is never broken UTF-8.
    banned = [
        i for i, word in enumerate(words) if not (word.removeprefix("Ġ").isascii() and word.removeprefix("Ġ").isalpha())
    ]
    generation: Json = tokens | {"is_multilingual": is_multilingual, "no_timestamps_token_id": ids["notimestamps"]}
    generation |= {"suppress_tokens": banned + list(ids.values())[1:], "begin_suppress_tokens": [end, words.index("a")]}
    generation |= {"alignment_heads": [[1, 0], [1, 1], [0, 1]]}
    if is_multilingual:
        generation["lang_to_id"] = {f"<|{code}|>": ids[code] for code in ("en", "de", "zh")}
        generation["task_to_id"] = {task: ids[task] for task in ("transcribe", "translate")}
    (folder / "generation_config.json").write_text(json.dumps(generation) + "\n")

    torch.manual_seed(3)
    weights = WhisperForConditionalGeneration(WhisperConfig(**config)).state_dict()
    for name, weight in weights.items():
        if weight.dim() == 1 and name.endswith("weight"):
            weight.normal_(1, 0.2).mul_(torch.randn_like(weight).sign())
        else:
            weight.normal_(0, 0.1 if weight.dim() != 2 else 0.5)
    del weights["proj_out.weight"]
    save_file(weights, folder / "model.safetensors")
    record(folder, folder.with_suffix(".jsonl"))


def record(model: str | Path, path: Path) -> None:
    listener = Listener(model)
    cases = [{"samples": length, "pitch": pitch} | listener.hear(chirp(length, pitch)) for length, pitch in SOUNDS]
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))


def main() -> None:
    if len(sys.argv) > 1:
        listener = Listener(sys.argv[1])
        for path in sys.argv[2:]:
            print(json.dumps({"file": path} | listener.hear(soundfile.read(path, dtype="float32")[0])), flush=True)
        return
    write_tiny(TESTDATA / "whisper", True, {"num_mel_bins": 80, "decoder_layers": 2})
    write_tiny(TESTDATA / "whisper-english", False, {"num_mel_bins": 128, "decoder_layers": 1})
    record("openai/whisper-tiny", TESTDATA / "whisper-tiny.jsonl")


if __name__ == "__main__":
    main()
