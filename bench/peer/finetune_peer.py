"""Fine-tunes or adapts a model with Transformers for one epoch, as gorgoseq train does, and prints its speed."""

import argparse
import json
import random
import time
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import products
from data import read_corpus
from peer import configure, positive

BATCH, RATE = 16, 3e-4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("pairs", type=Path, nargs=2, help="a source and a target file")
    parser.add_argument("--threads", type=positive, required=True)
    parser.add_argument("--products", choices=("mkl", "onednn", "bf16"), required=True)
    parser.add_argument("--lora", type=positive, help="the rank of an adapter, which PEFT trains")
    args = parser.parse_args()
    configure(args.threads, seed=1)
    products.ONEDNN = args.products == "onednn"

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    is_bf16 = args.products == "bf16"
    frozen_type = torch.bfloat16 if is_bf16 and args.lora else torch.float32  # PEFT keeps its factors in float32
    model: torch.nn.Module = AutoModelForSeq2SeqLM.from_pretrained(args.model, dtype=frozen_type)
    if args.lora:
        from peft import LoraConfig, get_peft_model

        model = get_peft_model(model, LoraConfig(r=args.lora, lora_alpha=32, target_modules="all-linear"))
    for layer in model.train().modules():
        if products.ONEDNN and isinstance(layer, torch.nn.Linear):
            layer.__dict__["forward"] = lambda x, layer=layer: products.linear(x, layer.weight, layer.bias)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(trained, RATE, fused=True)

    def lengths(pair: tuple[str, str]) -> list[int]:
        return [len(tokenizer(text).input_ids) for text in reversed(pair)]

    pairs = sorted(zip(*read_corpus(args.pairs)), key=lengths)
    batches = []
    for first in range(0, len(pairs), BATCH):
        sources, targets = zip(*pairs[first : first + BATCH])
        batch = tokenizer(list(sources), text_target=list(targets), padding=True, return_tensors="pt")
        batch.labels[batch.labels == tokenizer.pad_token_id] = -100
        batches.append(batch)
    random.Random(1).shuffle(batches)

    start, cpu_start = time.perf_counter(), time.process_time()
    for batch in batches:
        with torch.autocast("cpu", torch.bfloat16, enabled=is_bf16):
            loss = model(**batch, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    tokens = sum(int((batch.labels >= 0).sum()) for batch in batches)
    print(json.dumps({"tokens_per_s": tokens / seconds, "cpu_s": cpu_seconds}))


if __name__ == "__main__":
    main()
