"""Writes the files that test the reader of torch.save's formats: python -B pickles.py"""

from pathlib import Path
from typing import Any

import torch

FOLDER = Path(__file__).resolve().parents[1] / "internal" / "torch" / "testdata"


class Call:
    """Unpickling this runs a function."""

    def __reduce__(self) -> tuple[Any, ...]:
        return print, ("the pickle ran",)


def main() -> None:
    matrix = torch.arange(6.0).reshape(2, 3)
    state = torch.nn.Identity().state_dict()  # empty, but with the attribute that real ones have
    state.update(
        float=matrix,
        half=matrix.half(),
        bfloat=matrix.bfloat16(),
        double=matrix.double(),
        long=matrix.long(),
        parameter=torch.nn.Parameter(matrix),
        transposed=matrix.T,
        corner=matrix[:, 1:],
        column=matrix[:, 2],
        repeated=matrix[1].expand(2, 3),
    )
    torch.save(state, FOLDER / "archive.bin")
    torch.save(state, FOLDER / "stream.bin", _use_new_zipfile_serialization=False)
    torch.save(state, FOLDER / "protocol4.bin", _use_new_zipfile_serialization=False, pickle_protocol=4)
    torch.save({"float": matrix, "call": Call()}, FOLDER / "call.bin")
    torch.save({"model": {"float": matrix}}, FOLDER / "checkpoint.bin")


if __name__ == "__main__":
    main()
