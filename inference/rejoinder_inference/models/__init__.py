"""The networks, as torch modules. Only training, export and a GPU import this package."""

from rejoinder_inference.models.abuse import Abuse
from rejoinder_inference.models.encoder import Encoder
from rejoinder_inference.models.forecaster import Forecaster
from rejoinder_inference.models.ncodip import NCoDiP
from rejoinder_inference.models.network import Call, Head, Network
from rejoinder_inference.models.responsiveness import Responsiveness
from rejoinder_inference.models.rst_lstm import RstLstm
from rejoinder_inference.models.rst_parser import RstParser

__all__ = [
    "Abuse",
    "Call",
    "Encoder",
    "Forecaster",
    "Head",
    "NCoDiP",
    "Network",
    "Responsiveness",
    "RstLstm",
    "RstParser",
]
