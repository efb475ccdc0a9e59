"""Small models, each of which exercises a family of ops."""

from collections.abc import Iterator

from .base import Model, Rng
from .networks import layers
from .programs import control, state
from .tensors import arrays, elementwise


def all_models(rng: Rng) -> Iterator[Model]:
    for family in [elementwise, arrays, layers, control, state]:
        yield from family(rng)
