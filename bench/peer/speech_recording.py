"""Joins Asterisk's telephone prompts into one recording, with a minute of silence and a minute of noise in it."""

import gzip
import re
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

RATE = 8000
PAUSE = 0.5  # seconds between two prompts
type Samples = npt.NDArray[np.int16]


@dataclass(frozen=True)
class Recording:
    path: Path
    text: str
    seconds: float
    empty: list[tuple[float, float]]  # where the silence and the noise are


def prompts(language: str) -> list[tuple[Path, str]]:
    """Those of Debian's asterisk-core-sounds packages that have words. Brackets describe other sounds."""
    listing = Path(f"/usr/share/doc/asterisk-core-sounds-{language}/core-sounds-{language}.txt.gz")
    found = {}
    for line in gzip.decompress(listing.read_bytes()).decode("utf-8-sig").splitlines():
        name, _, text = line.partition(":")
        file = Path(f"/usr/share/asterisk/sounds/{language}/{name}.wav")
        text = re.sub(r"\[.*?\]|\(.*?\)|<.*?>", " ", text).strip()
        if file.is_file() and re.search(r"\w", text):
            found[file] = text
    return list(found.items())


def read(path: Path) -> Samples:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16)


def join(path: Path, language: str, minutes: float | None) -> Recording:
    """With minutes, it has only so much of the prompts."""
    clips: list[tuple[Samples, str]] = []
    for file, text in prompts(language):
        if minutes is None or sum(len(samples) for samples, _ in clips) < minutes * 60 * RATE:
            clips.append((np.concatenate([read(file), np.zeros(int(PAUSE * RATE), np.int16)]), text))
    noise = np.random.default_rng(1).normal(0, 1000, 60 * RATE).astype(np.int16)  # 30 dB below full scale
    inserts = {len(clips) // 3: np.zeros_like(noise), 2 * len(clips) // 3: noise}
    parts: list[Samples] = []
    empty = []
    for i, (samples, _) in enumerate(clips):
        if i in inserts:
            start = sum(map(len, parts)) / RATE
            parts.append(inserts[i])
            empty.append((start, start + 60))
        parts.append(samples)
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, RATE, 0, "NONE", ""))
        out.writeframes(np.concatenate(parts).tobytes())
    return Recording(path, " ".join(text for _, text in clips), sum(map(len, parts)) / RATE, empty)
