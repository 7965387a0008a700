"""Records the adapters in testdata/peft, with the log-probabilities that PEFT gives with them."""

import json
import shutil
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

TESTDATA = Path(__file__).parents[1] / "testdata"
TOKENIZERS = Path(__file__).parents[2] / "text/tokenizers/testdata"
SOURCE, TARGET = "the house is red", "a small dog"
CONFIGS = {
    "t5": LoraConfig(r=2, lora_alpha=3, target_modules="all-linear", init_lora_weights=False),
    "bart": LoraConfig(r=3, lora_alpha=1, target_modules=["q_proj", "fc2"], init_lora_weights=False, use_rslora=True),
}


def main() -> None:
    for name, config in CONFIGS.items():
        torch.manual_seed(1)
        model = get_peft_model(AutoModelForSeq2SeqLM.from_pretrained(TESTDATA / name), config).eval()
        batch = AutoTokenizer.from_pretrained(TOKENIZERS / name)(SOURCE, text_target=TARGET, return_tensors="pt")
        logits = model(input_ids=batch.input_ids, labels=batch.labels).logits[0]
        scores = logits.log_softmax(-1).gather(1, batch.labels.T)[:, 0].tolist()
        folder = TESTDATA / "peft" / name
        shutil.rmtree(folder, ignore_errors=True)
        model.save_pretrained(folder)
        (folder / "README.md").unlink()
        saved = json.loads((folder / "adapter_config.json").read_text()) | {"base_model_name_or_path": name}
        (folder / "adapter_config.json").write_text(json.dumps(saved) + "\n")
        (folder / "case.json").write_text(json.dumps({"source": SOURCE, "target": TARGET, "scores": scores}) + "\n")


if __name__ == "__main__":
    main()
