"""Transformers' results for a model in a folder or on the hub.

As a program it translates standard input, for comparison with gorgoseq translate:
python -B reference.py google-t5/t5-small --beam 4 < sources.txt
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

TESTDATA = Path(__file__).resolve().parents[1] / "testdata"


class Reference:
    def __init__(self, model: str | Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(model, dtype=torch.float32).eval()
        # Transformers' beam search takes this for the target's size, even if the sides have two vocabularies.
        self.model.config.vocab_size = self.model.lm_head.out_features

    def translate(self, sources: list[str], beam: int | None, batch: int = 32, **options: Any) -> list[str]:
        """With no beam, the model's own is used."""
        config = self.model.generation_config
        options |= {"num_beams": beam} if beam else {}
        order = sorted(range(len(sources)), key=lambda i: len(sources[i]))
        outputs = [""] * len(sources)
        for start in range(0, len(order), batch):
            group = order[start : start + batch]
            inputs = self.tokenizer([sources[i] for i in group], return_tensors="pt", padding=True)
            if not config.max_length and not config.max_new_tokens:  # gorgoseq's limit, and not 20 tokens
                options["max_new_tokens"] = 2 * (inputs.input_ids.size(1) - 1) + 128
            for i, ids in zip(group, self.model.generate(**inputs, **options)):
                outputs[i] = self.tokenizer.decode(ids, skip_special_tokens=True)
        return outputs

    @torch.no_grad()
    def token_scores(self, source: str, target: str) -> list[float]:
        """The log-probability of each of the target's tokens and of the end, after any forced first token."""
        config = self.model.generation_config
        given = [config.decoder_start_token_id]
        if config.forced_bos_token_id is not None:
            given.append(config.forced_bos_token_id)
        labels = [*self.tokenizer(text_target=target, add_special_tokens=False).input_ids, config.eos_token_id]
        inputs = self.tokenizer(source, return_tensors="pt")
        logits = self.model(**inputs, decoder_input_ids=torch.tensor([given + labels[:-1]])).logits[0]
        scores = logits[len(given) - 1 :].log_softmax(-1)[range(len(labels)), labels]
        return [round(score, 6) for score in scores.tolist()]

    def record(self, path: Path, pairs: list[tuple[str, str]]) -> None:
        """Writes the cases that the Go tests read, one on each line."""
        sources = [source for source, _ in pairs]
        outputs = {beam: self.translate(sources, beam, batch=1) for beam in (1, 4)}
        with path.open("w", encoding="utf-8") as file:
            for i, (source, target) in enumerate(pairs):
                case = {"source": source, "target": target, "greedy": outputs[1][i], "beam4": outputs[4][i]}
                print(json.dumps({**case, "scores": self.token_scores(source, target)}, ensure_ascii=False), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--beam", type=int)
    args = parser.parse_args()
    sources = [line.rstrip("\n") for line in sys.stdin]
    print(*Reference(args.model).translate(sources, args.beam), sep="\n")


if __name__ == "__main__":
    main()
