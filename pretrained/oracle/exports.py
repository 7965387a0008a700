"""Checks the folders that the Go tests export, with Transformers and with CTranslate2's converter.

EXPORTS=/tmp/exports go test -run Export .. && python -B exports.py /tmp/exports
"""

import json
import sys
import tempfile
from pathlib import Path

from ctranslate2.converters import TransformersConverter
from transformers import AutoModelForSeq2SeqLM, AutoModelForSpeechSeq2Seq, AutoProcessor

from reference import TESTDATA, Reference


def faults(folder: Path) -> list[str]:
    hears = (folder / "preprocessor_config.json").exists()
    kind = AutoModelForSpeechSeq2Seq if hears else AutoModelForSeq2SeqLM
    _, report = kind.from_pretrained(folder, output_loading_info=True)
    found = [f"{key}: {sorted(names)}" for key, names in report.items() if names]
    if hears:
        AutoProcessor.from_pretrained(folder)
    elif (recorded := TESTDATA / f"{folder.name}.jsonl").exists():
        cases = [json.loads(line) for line in recorded.read_text(encoding="utf-8").splitlines()]
        reference = Reference(folder)
        for key, beam in ("greedy", 1), ("beam4", 4):
            outputs = reference.translate([case["source"] for case in cases], beam, batch=1)
            found += [f"{key}: {got!r}, not {case[key]!r}" for got, case in zip(outputs, cases) if got != case[key]]
    with tempfile.TemporaryDirectory() as converted:
        try:
            TransformersConverter(str(folder)).convert(converted, force=True)
        except (ValueError, AttributeError) as error:
            found.append(f"CTranslate2: {error}")
    return found


if __name__ == "__main__":
    for exported in sorted(Path(sys.argv[1]).iterdir()):
        print(exported.name, *faults(exported) or ["is sound"])
