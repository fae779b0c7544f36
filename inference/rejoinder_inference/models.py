"""One encoder, and whichever models read it."""

from typing import Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from rejoinder_inference.architecture import Architecture
from rejoinder_inference.encoder import Encoder
from rejoinder_inference.ncodip import Decoder
from rejoinder_inference.rst.network import ParserNetwork, ParserShape
from rejoinder_inference.rst_lstm import BaseClassifier, BaseShape, RstLstm, RstLstmShape


class Models(nn.Module):
    def __init__(
        self,
        backbone: PreTrainedModel,
        architecture: Architecture,
        *,
        tagger: bool = True,
        parser: ParserShape | None = None,
        base: BaseShape | None = None,
        rst_lstm: RstLstmShape | None = None,
        claim_gate: bool = False,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = Encoder(backbone, architecture)
        width = self.encoder.width
        self.decoder = Decoder(width, architecture) if tagger else None
        self.parser = ParserNetwork(width, parser) if parser else None
        self.base = BaseClassifier(width, base) if base else None
        self.rst_lstm = RstLstm(rst_lstm) if rst_lstm else None
        self.claim_gate = nn.Linear(width, 1) if claim_gate else None

    def serve_on(self, device: str) -> Self:
        """The heads run as doubles on the CPU: that costs little, and hides the batch's shape."""
        for part in self.children():
            if part is self.encoder:
                part.to(device, torch.float16 if device.startswith("cuda") else torch.float32)
            else:
                part.to("cpu", torch.float64)
        return self

    def is_claim(self, title: Tensor) -> bool:
        """Whether a title, as its mean state, says something that one can be for or against."""
        gate = self.claim_gate
        return gate is None or bool(gate(title.to(gate.weight)) > 0)
