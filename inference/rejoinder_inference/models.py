"""Whichever models read the encoder."""

import msgspec

from rejoinder_inference.architecture import Architecture
from rejoinder_inference.layers import Array, Layers
from rejoinder_inference.ncodip import Decoder
from rejoinder_inference.rst.network import ParserNetwork, ParserShape
from rejoinder_inference.rst_lstm import BaseClassifier, BaseShape, RstLstm, RstLstmShape


class Parts(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    architecture: Architecture
    tagger: bool = True
    parser: ParserShape | None = None
    base: BaseShape | None = None
    rst_lstm: RstLstmShape | None = None
    claim_gate: bool = False
    languages: tuple[str, ...] = ()  # of its training texts; empty where they were not recorded


class Models:
    def __init__(self, parts: Parts, layers: Layers) -> None:
        self.parts = parts
        self.layers = layers
        self.decoder = (
            Decoder(layers.under("decoder"), parts.architecture) if parts.tagger else None
        )
        self.parser = ParserNetwork(layers.under("parser"), parts.parser) if parts.parser else None
        self.base = BaseClassifier(layers.under("base"), parts.base) if parts.base else None
        self.rst_lstm = (
            RstLstm(layers.under("rst_lstm"), parts.rst_lstm) if parts.rst_lstm else None
        )

    def is_claim(self, title: Array) -> bool:
        """Whether a title, as its mean state, says something that one can be for or against."""
        return not self.parts.claim_gate or bool(self.layers.linear("claim_gate", title)[0] > 0)
