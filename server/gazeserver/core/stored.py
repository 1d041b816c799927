"""State is kept in dataclasses, so that pydantic can store and check it. These are the fields that need help."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema, ValidationError
from pydantic_core import core_schema

MAX_MAGNITUDE = 1e6


def _array(value: Any) -> NDArray[np.float64]:
    try:
        array = np.array(value, dtype=np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError("is not an array of numbers") from error
    if not (np.abs(array) < MAX_MAGNITUDE).all():
        raise ValueError("holds a number that is out of range")
    return array


Array = Annotated[
    NDArray[np.float64],
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(
            _array, serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist)
        )
    ),
]
Angles = tuple[float, float]
"""Azimuth and elevation in the head's frame, in degrees."""


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or 'it'}: {problem['msg']}"
