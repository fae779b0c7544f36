"""What every network has in common: a name, a shape, and the calls that serving makes on it."""

from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from rejoinder_inference.architecture import Shape
from rejoinder_inference.arrays import Rows


class Call(NamedTuple):
    """A method that is exported to ONNX, with inputs to trace it on.

    Every input and output is a table of rows. Those with equally many rows in the example always
    have equally many, and an int64 input holds row numbers of the first input. That is all that
    Triton needs to know to join several requests into one batch.
    """

    example: tuple[Tensor, ...]
    outputs: tuple[str, ...]


class Network(nn.Module):
    name: ClassVar[str]
    shape: Shape

    def calls(self) -> dict[str, Call]:
        """Lists the methods that serving may call, by name."""
        raise NotImplementedError

    def arrays(self) -> dict[str, Rows]:
        """Gives the weights by the names that they have in a model's folder."""
        return {f"{self.name}.{name}": w.cpu().numpy() for name, w in self.state_dict().items()}


class Head(Network):
    """A network that reads the encoder's outputs, which are `width` wide."""

    shape_type: ClassVar[type[Shape]] = Shape
    by_name: ClassVar[dict[str, type["Head"]]] = {}

    def __init_subclass__(cls) -> None:
        Head.by_name[cls.name] = cls

    def __init__(self, width: int, shape: Any = None) -> None:
        super().__init__()
        self.width = width
        self.shape = shape or self.shape_type()


def zeroed(layer: nn.Linear) -> nn.Linear:
    """Makes a layer add nothing until it has been trained."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
