"""State is kept in dataclasses, so that pydantic can store and check it. These are the fields that need help."""

import base64
from math import hypot
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, GetPydanticSchema, PlainSerializer
from pydantic_core import core_schema

from gazeserver_protocol.messages import Quat, Vec3

MAX_MAGNITUDE = 1e6


def _pack(array: NDArray[np.float64]) -> tuple[tuple[int, ...], str]:
    return array.shape, base64.b64encode(array.astype("<f8").tobytes()).decode()


def _unpack(packed: tuple[tuple[int, ...], str]) -> NDArray[np.float64]:
    shape, text = packed
    array = np.frombuffer(base64.b64decode(text), "<f8").astype(np.float64).reshape(shape)
    if not (np.abs(array) < MAX_MAGNITUDE).all():
        raise ValueError("holds a number that is out of range")
    return array


_PACKED = tuple[tuple[Annotated[int, Field(ge=0, le=1000)], ...], str]
Array = Annotated[
    NDArray[np.float64],
    GetPydanticSchema(lambda _, handler: core_schema.no_info_after_validator_function(_unpack, handler(_PACKED))),
    PlainSerializer(_pack),
]
Angle = Annotated[float, Field(ge=-180, le=180, allow_inf_nan=False)]
Angles = tuple[Angle, Angle]
"""Azimuth and elevation in the head's frame, in degrees."""


def _near_unit(vector: tuple[float, ...]) -> tuple[float, ...]:
    if not 0.1 < hypot(*vector) < 1.1:
        raise ValueError("is not of unit length")
    return vector


Direction = Annotated[Vec3, AfterValidator(_near_unit)]
Rotation = Annotated[Quat, AfterValidator(_near_unit)]
Size = Annotated[float, Field(ge=0, le=MAX_MAGNITUDE)]
Tally = Annotated[int, Field(ge=0, lt=2**53)]


def expect_shape(array: NDArray[np.float64], *shape: int) -> None:
    if array.shape != shape:
        raise ValueError(f"has shape {array.shape} in place of {shape}")
