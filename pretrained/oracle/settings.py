"""Records what Transformers writes with further generation settings, on the models of tiny.py: python -B settings.py"""

import json
from collections.abc import Iterator

from reference import TESTDATA, Reference
from tiny import PAIRS, Json, whole

SOURCES = [source for source, _ in PAIRS]


def variations(reference: Reference) -> Iterator[Json]:
    """Takes its ids from what the model writes without them, so that each setting has an effect."""
    config = reference.model.generation_config
    written = [reference.model.generate(**reference.tokenizer(s, return_tensors="pt"))[0].tolist() for s in SOURCES]
    ends = {"eos_token_id": sorted({written[0][3], written[2][4], config.eos_token_id}, reverse=True)}
    words = {"bad_words_ids": [ids[i : i + 2 + i % 2] for i, ids in enumerate(written) if len(ids) > i + 3]}
    words["bad_words_ids"] += config.bad_words_ids or []
    yield {"repetition_penalty": 1.7}
    yield {"repetition_penalty": 0.6}
    yield {"encoder_no_repeat_ngram_size": 1}
    yield words
    yield ends
    yield ends | words | {"repetition_penalty": 1.3, "encoder_no_repeat_ngram_size": 2, "min_length": 5}


def main() -> None:
    with (TESTDATA / "settings.jsonl").open("w", encoding="utf-8") as file:
        for name in "t5", "marian-big", "bart-old":
            with whole(name) as folder:
                reference = Reference(folder)
            if name == "marian-big":  # its own output layer is stale
                reference.model.lm_head.weight = reference.model.model.shared.weight
            for settings in variations(reference):
                outputs = {beam: reference.translate(SOURCES, beam, batch=1, **settings) for beam in (1, 4)}
                case = {"model": name, "settings": settings, "sources": SOURCES, "outputs": outputs}
                print(json.dumps(case, ensure_ascii=False), file=file)


if __name__ == "__main__":
    main()
