"""The shape of a TIFF stack, and the planes that give an idea of it."""

import math
import re
from typing import Any

MAX_CHANNELS = 6

# TIFF tags.
_BITS_PER_SAMPLE = 258
_IMAGE_DESCRIPTION = 270
_SAMPLE_FORMAT = 339

_SAMPLE_FORMATS = {2: "int", 3: "float"}
_IMAGEJ_KEYS = {"C": "channels", "Z": "slices", "T": "frames"}
_AXIS_NAMES = {"C": "channel", "Z": "slice", "T": "time point"}


def survey(source: Any) -> tuple[str, dict[int, str]]:
    """A sentence on shape and type, and the names of the planes to show, by their index."""
    plane_count = source.n_frames
    axes = _axes(str(source.tag_v2.get(_IMAGE_DESCRIPTION, "")))
    if math.prod(axes.values()) != plane_count:
        axes = {"planes": plane_count}
    sentence = _describe_shape(source, axes)
    if axes.get("C", 1) > 1:
        return sentence, _channel_planes(axes)
    return sentence, _sample_planes(plane_count)


def _axes(description: str) -> dict[str, int]:
    """The sizes that ImageJ or OME metadata give, the fastest axis first."""
    if description.startswith("ImageJ="):
        return {axis: _size(rf"(?m)^{key}=(\d+)", description) for axis, key in _IMAGEJ_KEYS.items()}
    order = re.search(r'DimensionOrder="XY([CZT]{3})"', description)
    if order is None:
        return {}
    return {axis: _size(rf'\bSize{axis}="(\d+)"', description) for axis in order[1]}


def _size(pattern: str, description: str) -> int:
    match = re.search(pattern, description)
    return int(match[1]) if match else 1


def _describe_shape(source: Any, axes: dict[str, int]) -> str:
    shape = {axis: size for axis, size in reversed(axes.items()) if size > 1}
    shape["Y"] = source.height
    shape["X"] = source.width
    samples = len(source.getbands())
    if samples > 1:
        shape[source.mode] = samples
    sizes = ", ".join(map(str, shape.values()))
    names = ", ".join(shape)
    return f"Shape ({sizes}) as ({names}), type {_data_type(source)}."


def _data_type(source: Any) -> str:
    sample_format = source.tag_v2.get(_SAMPLE_FORMAT, (1,))[0]
    bits = source.tag_v2.get(_BITS_PER_SAMPLE, (1,))[0]
    return f"{_SAMPLE_FORMATS.get(sample_format, 'uint')}{bits}"


def _channel_planes(axes: dict[str, int]) -> dict[int, str]:
    """Each channel's plane in the middle of the first time point, where a sample is most likely in focus."""
    planes = {}
    for channel in range(min(axes["C"], MAX_CHANNELS)):
        position = {"C": channel, "Z": axes.get("Z", 1) // 2, "T": 0}
        planes[_plane_index(axes, position)] = _plane_name(axes, position)
    return planes


def _plane_index(axes: dict[str, int], position: dict[str, int]) -> int:
    index = 0
    for axis, size in reversed(axes.items()):
        index = index * size + position[axis]
    return index


def _plane_name(axes: dict[str, int], position: dict[str, int]) -> str:
    parts = []
    for axis, name in _AXIS_NAMES.items():
        if axes.get(axis, 1) > 1:
            parts.append(f"{name} {position[axis] + 1} of {axes[axis]}")
    return ", ".join(parts)


def _sample_planes(plane_count: int) -> dict[int, str]:
    """The first, middle and last plane. A few planes without metadata are often channels, so those are all shown."""
    indexes = [0, plane_count // 2, plane_count - 1]
    if plane_count <= MAX_CHANNELS:
        indexes = list(range(plane_count))
    return {index: f"plane {index + 1} of {plane_count}" for index in indexes}
