"""The heads' building blocks, on NumPy's arrays in serving and on torch's in training.

So each model's equations are written once, and serving needs no torch.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from array_api_compat import array_namespace, device

Array = Any


def _keep_all(x: Array, rate: float) -> Array:
    return x


@dataclass(frozen=True, slots=True)
class Layers:
    """Weights by their dotted names."""

    weights: Mapping[str, Array]
    dropout: Callable[[Array, float], Array] = _keep_all

    def under(self, part: str) -> Self:
        names = (name for name in self.weights if name.startswith(f"{part}."))
        return replace(self, weights={n.partition(".")[2]: self.weights[n] for n in names})

    def linear(self, name: str, x: Array) -> Array:
        product, bias = x @ self.weights[f"{name}.weight"].T, self.weights.get(f"{name}.bias")
        return product if bias is None else product + bias

    def norm(self, name: str, x: Array) -> Array:
        centred = x - x.mean(-1, keepdims=True)
        spread = ((centred * centred).mean(-1, keepdims=True) + 1e-5) ** 0.5
        return centred / spread * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def array(self, values: object, dtype: str | None = None) -> Array:
        """Beside the weights, and of their type unless another is named."""
        like = next(iter(self.weights.values()))
        xp = array_namespace(like)
        return xp.asarray(
            values, dtype=getattr(xp, dtype) if dtype else like.dtype, device=device(like)
        )


def concat(arrays: Sequence[Array], axis: int = 0) -> Array:
    return array_namespace(arrays[0]).concat(arrays, axis=axis)


def stack(arrays: Sequence[Array]) -> Array:
    return array_namespace(arrays[0]).stack(arrays)


def chunks(x: Array, count: int) -> list[Array]:
    width = x.shape[-1] // count
    return [x[..., n * width : (n + 1) * width] for n in range(count)]


def tanh(x: Array) -> Array:
    return array_namespace(x).tanh(x)


def sigmoid(x: Array) -> Array:
    return (1 + tanh(x / 2)) / 2


def relu(x: Array) -> Array:
    return x * (x > 0)


def elu(x: Array) -> Array:
    return relu(x) + array_namespace(x).expm1(-relu(-x))


def glu(x: Array) -> Array:
    value, gate = chunks(x, 2)
    return value * sigmoid(gate)


def gelu(x: Array) -> Array:
    """In its tanh form, since NumPy has no fast erf."""
    return x * (0.5 + 0.5 * tanh(x * (1 + 0.044715 * x * x) * math.sqrt(2 / math.pi)))


class Spans:
    """Means of runs of rows, at a cost that does not grow with their length."""

    def __init__(self, rows: Array) -> None:
        self._xp = xp = array_namespace(rows)
        self._dtype = rows.dtype
        # In single precision, a mean would depend on the rows before its span.
        self._sums = xp.cumulative_sum(rows, axis=0, dtype=xp.float64, include_initial=True)

    def means(self, starts: Array, ends: Array) -> Array:
        """[spans, width]."""
        means = (self._sums[ends] - self._sums[starts]) / (ends - starts)[:, None]
        return self._xp.astype(means, self._dtype, copy=False)
