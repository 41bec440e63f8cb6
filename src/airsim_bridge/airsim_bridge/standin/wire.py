"""AirSim's structs on the wire, and the checks that its RPC library makes of a call."""

import math
from collections.abc import Sequence
from typing import Any

# A kind is a Python type, a struct (field names to kinds, in wire order), or a list of one kind.
Kind = Any
Struct = dict[str, Any]

VECTOR = {"x_val": float, "y_val": float, "z_val": float}
QUATERNION = {"w_val": float, **VECTOR}
POSE = {"position": VECTOR, "orientation": QUATERNION}
KINEMATICS = POSE | dict.fromkeys(
    ("linear_velocity", "angular_velocity", "linear_acceleration", "angular_acceleration"), VECTOR
)
YAW_MODE = {"is_rate": bool, "yaw_or_rate": float}
IMAGE_REQUEST = {"camera_name": str, "image_type": int, "pixels_as_float": bool, "compress": bool}


class CallError(Exception):
    """What the real server would throw from inside a method."""


def vector(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Struct:
    return {"x_val": float(x), "y_val": float(y), "z_val": float(z)}


def heading(yaw_rad: float) -> Struct:
    return {"w_val": math.cos(yaw_rad / 2), **vector(z=math.sin(yaw_rad / 2))}


def yaw_of(quaternion: Struct) -> float:
    w, x, y, z = (quaternion[name] for name in QUATERNION)
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def converted(value: Any, kind: Kind, as_lists: bool) -> Any:
    """Return an argument as its kind. Unknown fields are ignored, and absent ones are zero."""
    if isinstance(kind, dict) and isinstance(value, list if as_lists else dict):
        fields = dict(zip(kind, value, strict=False)) if as_lists else value
        return {
            name: converted(fields[name], part, as_lists) if name in fields else _zero(part)
            for name, part in kind.items()
        }
    if isinstance(kind, list) and isinstance(value, list):
        return [converted(item, kind[0], as_lists) for item in value]
    if kind is float and type(value) in (int, float):
        if not abs(value) < 1e9:
            raise CallError(f"{value} is out of the stand-in's range")
        return float(value)
    if type(value) is kind:
        return value
    raise CallError("std::bad_cast")


def with_lists(value: Any) -> Any:
    """Return a result with each struct as the list of its fields, as Colosseum sends them."""
    if isinstance(value, dict):
        return [with_lists(part) for part in value.values()]
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [with_lists(item) for item in value]
    return value


def unknown_method(name: str, arguments: Sequence[Any]) -> str:
    return f"rpclib: server could not find function '{name}' with argument count {len(arguments)}."


def wrong_count(name: str, arguments: Sequence[Any], wanted: int) -> str:
    # The two numbers are the wrong way round in the real message too.
    return (
        f"rpclib: client error C0002: Function '{name}' was called with an invalid number of "
        f"arguments. Expected: {len(arguments)}, got: {wanted}"
    )


def thrown(name: str, arguments: Sequence[Any], error: CallError) -> str:
    return (
        f"rpclib: function '{name}' (called with {len(arguments)} arg(s)) threw an exception. "
        f"The exception contained this information: {error}."
    )


def _zero(kind: Kind) -> Any:
    return {name: _zero(part) for name, part in kind.items()} if isinstance(kind, dict) else kind()
