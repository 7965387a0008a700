"""Writes testdata/: a two-layer LSTM with random weights in three precisions, and what PyTorch computes with each.

Run it with torch and safetensors installed. The files in the repository are from PyTorch 2.13.0.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

FOLDER = Path(__file__).parent / "testdata"
PRECISIONS = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def main() -> None:
    torch.manual_seed(1)
    x, lengths = torch.randn(2, 5, 3), torch.tensor([5, 3])
    expected = {"x": x, "lengths": lengths.float()}
    for name, dtype in PRECISIONS.items():
        lstm = torch.nn.LSTM(input_size=3, hidden_size=4, num_layers=2, batch_first=True).to(dtype)
        save_file(lstm.state_dict(), FOLDER / f"lstm-{name}.safetensors", metadata={"format": "pt"})
        # The rounded weights run in float32, as they do once they are imported.
        with torch.no_grad():
            y, (h, c) = lstm.float()(pack_padded_sequence(x, lengths, batch_first=True))
        y, _ = pad_packed_sequence(y, batch_first=True)
        expected |= {f"{name}.y": y.contiguous(), f"{name}.h": h, f"{name}.c": c}
    save_file(expected, FOLDER / "expected.safetensors")


if __name__ == "__main__":
    main()
