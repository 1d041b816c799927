"""A calibration as profiles hold it: a correction grid and where it was learned, whatever the model."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from gazeserver.core.calibration import grid
from gazeserver.core.stored import Angle, Angles, Array, Tally

MAX_PLACES = 48


class SavedCalibration(BaseModel, frozen=True, defer_build=True):
    version: Literal[1] = 1
    """Version 1 has the nodes of `grid.NODES`."""
    participant: str
    clicks: Tally
    azimuth_deg: list[Angle]
    elevation_deg: list[Angle]
    places_deg: list[Angles] = Field(max_length=MAX_PLACES)
    """The uncorrected gaze at the latest clicks."""

    @model_validator(mode="after")
    def _fills_the_grid(self) -> Self:
        if not len(self.azimuth_deg) == len(self.elevation_deg) == len(grid.NODES):
            raise ValueError(f"the correction must have {len(grid.NODES)} nodes")
        return self

    @property
    def correction_deg(self) -> Array:
        return np.column_stack([self.azimuth_deg, self.elevation_deg])
