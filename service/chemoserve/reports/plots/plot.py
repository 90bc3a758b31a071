"""A finished plot."""

from dataclasses import dataclass
from typing import Literal

Size = Literal["wide", "half", "small"]


@dataclass(frozen=True)
class Plot:
    name: str  # what it shows; a model with several targets has some of them several times
    title: str
    caption: str
    size: Size
    svg: str
