"""Every step that the option `preprocessing` can name."""

from typing import Annotated

from pydantic import Field

from chemosolve.preprocessing.alignment import Align
from chemosolve.preprocessing.baseline import Baseline
from chemosolve.preprocessing.concentrations import TableLog
from chemosolve.preprocessing.normalisation import Msc, Snv, TotalArea
from chemosolve.preprocessing.pointwise import Log, Sqrt
from chemosolve.preprocessing.pooling import Pool
from chemosolve.preprocessing.ranges import DropWild
from chemosolve.preprocessing.savgol import Savgol
from chemosolve.preprocessing.scaling import Scale
from chemosolve.preprocessing.warping import Warp

Step = Annotated[
    Snv | Msc | TotalArea | Savgol | Baseline | Log | Sqrt | TableLog | DropWild | Scale | Align | Warp | Pool,
    Field(discriminator="step"),
]
