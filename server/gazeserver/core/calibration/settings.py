"""Settings of the calibration and the pointing decision."""

from typing import Literal

from pydantic import BaseModel, Field

CalibratorName = Literal["rls", "online-eye", "none"]


class CalibrationSettings(BaseModel, frozen=True, extra="forbid"):
    calibrator: CalibratorName = Field("rls", description="How clicks correct the gaze.")
