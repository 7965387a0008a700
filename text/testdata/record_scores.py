"""Prints scores.json: small corpora with their scores from sacreBLEU."""

import json
import random
import string

import sacrebleu

TOKENIZERS = ["13a", "zh", "char", "none"]

WORDS = [
    *["the", "The", "cat", "sat", "on", "a", "mat", "Straße", "語", "it's", "x-ray", "3-4", "1,000.5", "U.S.", "..."],
    *["&quot;", "&amp;lt;", "&gt;", "<skipped>", "a\u00a0b", "a\x1fb", "a\tb", "٣.٥", ".5", "5."],
    *(f"a{mark}b" for mark in string.punctuation),
    *["我们", "今天去学校。", "他说“好”", "第3-4章", "是1,000.5元", "かな"],
    *["a…b", "a\U00020000b", "a\u3000b", "a\uff0cb"],
]


def sentence(rng: random.Random, longest: int) -> list[str]:
    return rng.choices(WORDS, k=rng.randint(0, longest))


def garble(rng: random.Random, words: list[str], rate: float) -> str:
    return " ".join(" ".join(sentence(rng, 2)) if rng.random() < rate else word for word in words)


def record(rng: random.Random) -> str:
    longest, rate = rng.choice([2, 5, 14]), rng.choice([0.2, 0.5, 0.9])
    lines = [sentence(rng, longest) for _ in range(rng.randint(1, 4))]
    hypotheses, *references = ([garble(rng, line, rate) for line in lines] for _ in range(rng.randint(2, 4)))
    case = {
        "hypotheses": hypotheses,
        "references": references,
        "bleu": {name: sacrebleu.corpus_bleu(hypotheses, references, tokenize=name).score for name in TOKENIZERS},
        "chrf": sacrebleu.corpus_chrf(hypotheses, references).score,
    }
    return json.dumps(case, ensure_ascii=False)


if __name__ == "__main__":
    print("[\n" + ",\n".join(record(random.Random(seed)) for seed in range(60)) + "\n]")
