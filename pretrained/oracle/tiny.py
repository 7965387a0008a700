"""Writes a tiny model with random weights for each family and kind of file, and records Transformers' results on it.

python -B tiny.py [NAME]...

The tokenisers are those that test package tokenizers, and are not copied.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from reference import TESTDATA, Reference

TOKENIZERS = TESTDATA.parents[1] / "text" / "tokenizers" / "testdata"
PAIRS = [
    ("the house is small .", "Haus ist klein ."),
    ("a dog", "müde"),
    ("the man and the woman are in a small red house with a dog , and the dog is red !", "Straße über Haus , " * 4),
    ("woman of the café", "ist ist"),
    ("12 are red ?", "klein !"),
    ("is the dog in", "über 12"),
]

Weights = dict[str, torch.Tensor]
Json = dict[str, Any]

# Heads times their width is not the model's, and the sentences reach past the last bucket.
T5: Json = {"model_type": "t5", "d_model": 8, "d_kv": 6, "d_ff": 10, "num_heads": 2, "num_layers": 2}
T5 |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 12, "decoder_start_token_id": 0}
BART: Json = {"d_model": 8, "max_position_embeddings": 64, "encoder_layers": 2, "decoder_layers": 1}
BART |= {f"{stack}_attention_heads": 2 for stack in ("encoder", "decoder")}
BART |= {f"{stack}_ffn_dim": 12 for stack in ("encoder", "decoder")}


def random_weights(config: Json) -> Weights:
    """Every tensor is random, norms and biases too, so that none can stand in for another. Tied ones share memory."""
    torch.manual_seed(1)
    model = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(**config))
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if parameter.dim() == 1 and name.endswith("weight"):
                # With gains of one sign, a model with tied embeddings would only repeat its last token.
                parameter.normal_(1, 0.2).mul_(torch.randn_like(parameter).sign())
            elif parameter.requires_grad:  # Marian's sinusoids do not
                parameter.normal_(0, 0.1 if parameter.dim() == 1 else 0.5)
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(0, 0.2)
    return model.state_dict()


def without(weights: Weights, *parts: str) -> Weights:
    return {name: tensor for name, tensor in weights.items() if not any(part in name for part in parts)}


def converted(weights: Weights, dtype: torch.dtype) -> Weights:
    return {name: tensor.to(dtype) for name, tensor in weights.items()}


def write_json(path: Path, value: Json) -> None:
    path.write_text(json.dumps(value, indent=1) + "\n")


def save_shards(weights: Weights, path: Path, save: Callable[[Weights, Path], None]) -> None:
    files = {name: f"{path.stem}-0000{1 + ('decoder' in name)}-of-00002{path.suffix}" for name in weights}
    for file in set(files.values()):
        save({name: tensor for name, tensor in weights.items() if files[name] == file}, path.with_name(file))
    write_json(path.with_name(path.name + ".index.json"), {"metadata": {}, "weight_map": files})


def t5(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """The original, as t5-small has it, with a tensor that nothing reads."""
    config = T5 | {"vocab_size": len(tokenizer) + 3}
    weights = without(random_weights(config), "embed_tokens", "lm_head")
    weights["shared.weight"][len(tokenizer) :] = 0  # only Transformers would write these ids, which have no token
    weights["decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"] = torch.ones(8, 2)
    save_file(weights, folder / "model.safetensors")
    return config, {"decoder_start_token_id": 0, "eos_token_id": 1, "max_length": 10}


def flan(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """Version 1.1, in shards of bfloat16."""
    config = T5 | {"vocab_size": len(tokenizer), "feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    weights = without(random_weights(config), "embed_tokens")
    weights["lm_head.weight"] = torch.randn_like(weights["shared.weight"])
    save_shards(converted(weights, torch.bfloat16), folder / "model.safetensors", save_file)
    return config, {"decoder_start_token_id": 0, "eos_token_id": 1, "max_new_tokens": 9, "min_new_tokens": 3}


def byt5(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """A deeper encoder than decoder, in a zip archive. As Transformers 5 saves it, the config claims a tie."""
    config = T5 | {"vocab_size": len(tokenizer), "feed_forward_proj": "gated-gelu", "num_decoder_layers": 1}
    config |= {"tie_word_embeddings": True, "scale_decoder_outputs": False}
    weights = random_weights(config)
    weights["lm_head.weight"] = torch.randn_like(weights["shared.weight"])
    weights["lm_head.weight"][3 + 127 :] *= 0.1  # so that most outputs are text
    weights["lm_head.weight"][3 : 3 + 32] *= 0.1
    torch.save(weights, folder / "pytorch_model.bin")
    return config, {"decoder_start_token_id": 0, "eos_token_id": 1, "max_length": 10}


def marian_settings(tokenizer: Any) -> tuple[Json, Json]:
    pad = tokenizer.pad_token_id
    tokens = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0, "forced_eos_token_id": 0}
    config = BART | tokens | {"model_type": "marian", "vocab_size": len(tokenizer), "scale_embedding": True}
    return config, tokens | {"bad_words_ids": [[pad]], "max_length": 10, "num_beams": 4}


def marian(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """As OPUS-MT has it, in the older stream. Only the ban keeps <pad> from being generated."""
    config, generation = marian_settings(tokenizer)
    config["activation_function"] = "swish"
    weights = without(random_weights(config), "lm_head")
    weights["model.shared.weight"][tokenizer.pad_token_id] = 0
    weights["final_logits_bias"][0, [tokenizer.pad_token_id, 0]] = torch.tensor([5.0, 2.0])
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    return config, generation


def marian_big(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """As OPUS-MT's tc-big models have it. Much probability is ruled out, so renormalising changes what a beam finds."""
    config, generation = marian_settings(tokenizer)
    weights = without(random_weights(config), "lm_head", "embed_tokens", "embed_positions")
    weights["final_logits_bias"][0, [tokenizer.pad_token_id, 0]] = torch.tensor([7.0, 3.0])
    save_file(weights, folder / "model.safetensors")
    generation |= {"renormalize_logits": True, "min_length": 4, "no_repeat_ngram_size": 2}
    return config | {"transformers_version": "4.18.0.dev0"}, generation


def add_stale_output(file: Path) -> None:
    """Transformers 5 would use this lm_head, so it is added once the results are recorded."""
    weights = load_file(file)
    save_file(weights | {"lm_head.weight": torch.randn_like(weights["model.shared.weight"])}, file)


def marian_separate(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """A vocabulary for each side, in float16."""
    config, generation = marian_settings(tokenizer)
    config |= {"share_encoder_decoder_embeddings": False, "decoder_vocab_size": len(tokenizer.target_encoder)}
    config["activation_function"] = "relu"
    weights = without(random_weights(config), "lm_head", "embed_positions")
    save_file(converted(weights, torch.float16), folder / "model.safetensors")
    return config, generation


def bart(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """As bart-large-cnn has it: no prefix, no output bias, and no row for the last token."""
    config = BART | {"model_type": "bart", "vocab_size": len(tokenizer) - 1}
    weights = without(random_weights(config), "lm_head", "final_logits_bias", "shared", "encoder.embed_tokens")
    save_file({name.removeprefix("model."): tensor for name, tensor in weights.items()}, folder / "model.safetensors")
    generation = {"decoder_start_token_id": 2, "eos_token_id": 2, "forced_bos_token_id": 0, "forced_eos_token_id": 2}
    generation |= {"min_length": 6, "max_length": 12, "no_repeat_ngram_size": 2, "length_penalty": 2}
    return config, generation | {"num_beams": 4, "early_stopping": True}


def bart_old(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    """Shards from PyTorch, and the generation settings in config.json."""
    config = BART | {"model_type": "bart", "vocab_size": len(tokenizer), "scale_embedding": True}
    weights = without(random_weights(config), "lm_head", "encoder.embed_tokens")
    weights["final_logits_bias"][0, 2] = 3
    save_shards(weights, folder / "pytorch_model.bin", torch.save)
    config |= {"decoder_start_token_id": 2, "eos_token_id": 2, "forced_bos_token_id": 0, "forced_eos_token_id": 2}
    return config | {"min_length": 5, "max_length": 12, "no_repeat_ngram_size": 2}, {}


def multilingual_t5(folder: Path, config: Json) -> tuple[Json, Json]:
    """With larger queries, attention is so sharp that rounding moves a log-probability by over 1e-4."""
    config = T5 | config | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    weights = without(random_weights(config), "embed_tokens")
    weights |= {name: 0.3 * tensor for name, tensor in weights.items() if name.endswith(".q.weight")}
    weights["lm_head.weight"] = torch.randn_like(weights["shared.weight"])
    save_file(weights, folder / "model.safetensors")
    return config, {"decoder_start_token_id": 0, "eos_token_id": 1, "max_length": 10}


def mt5(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    return multilingual_t5(folder, {"model_type": "mt5", "vocab_size": len(tokenizer)})


def umt5(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    return multilingual_t5(folder, {"model_type": "umt5", "vocab_size": len(tokenizer)})


def like_bart(folder: Path, config: Json, tokenizer: Any) -> Json:
    """Special tokens get small embeddings, so that most outputs are text."""
    config = BART | config
    weights = without(random_weights(config), "lm_head", "embed_tokens")
    weights["model.shared.weight"][tokenizer.all_special_ids] *= 0.3
    weights["model.shared.weight"][len(tokenizer) :] = 0
    save_file(weights, folder / "model.safetensors")
    return config


def into_german(tokenizer: Any, token: str) -> Json:
    generation = {"decoder_start_token_id": 2, "eos_token_id": 2, "min_length": 5, "max_length": 12}
    return generation | {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(token), "no_repeat_ngram_size": 3}


def nllb(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    config = {"model_type": "m2m_100", "vocab_size": len(tokenizer) + 2}
    return like_bart(folder, config, tokenizer), into_german(tokenizer, "deu_Latn")


def m2m100(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    config = {"model_type": "m2m_100", "vocab_size": len(tokenizer) + 8}
    return like_bart(folder, config, tokenizer), into_german(tokenizer, "__de__") | {"early_stopping": True}


def mbart50(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    config = {"model_type": "mbart", "vocab_size": len(tokenizer), "scale_embedding": True, "normalize_before": True}
    return like_bart(folder, config, tokenizer), into_german(tokenizer, "de_DE") | {"forced_eos_token_id": 2}


def pegasus(folder: Path, tokenizer: Any) -> tuple[Json, Json]:
    config = {"model_type": "pegasus", "vocab_size": len(tokenizer), "activation_function": "relu"}
    generation = {"decoder_start_token_id": 0, "eos_token_id": 1, "forced_eos_token_id": 1, "length_penalty": 0.6}
    return like_bart(folder, config | {"scale_embedding": True}, tokenizer), generation | {"max_length": 10}


MODELS = {
    t5: "t5", flan: "t5-spm", byt5: "byt5", marian: "marian", marian_separate: "marian-separate",
    bart: "bart", bart_old: "bart-merges", marian_big: "marian",
    mt5: "t5-spm", umt5: "t5", nllb: "nllb", m2m100: "m2m100", mbart50: "mbart50-spm", pegasus: "pegasus-spm",
}  # fmt: skip
NAMED = {make.__name__.replace("_", "-"): make for make in MODELS}


@contextmanager
def whole(name: str) -> Iterator[str]:
    """A folder with both a model and its tokeniser."""
    with tempfile.TemporaryDirectory() as folder:
        for part in (TESTDATA / name, TOKENIZERS / MODELS[NAMED[name]]):
            shutil.copytree(part, folder, dirs_exist_ok=True)
        yield folder


def main(names: list[str]) -> None:
    for name in names or NAMED:
        make, folder = NAMED[name], TESTDATA / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        config, generation = make(folder, AutoTokenizer.from_pretrained(TOKENIZERS / MODELS[make]))
        write_json(folder / "config.json", config)
        if generation:
            write_json(folder / "generation_config.json", generation)
        with whole(name) as both:
            Reference(both).record(folder.with_suffix(".jsonl"), PAIRS)
        if make is marian_big:
            add_stale_output(folder / "model.safetensors")


if __name__ == "__main__":
    main(sys.argv[1:])
