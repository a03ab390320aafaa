"""The shape of a TIFF stack, and the planes that give an idea of it."""

import math
import re
from typing import Any

MAX_CHANNELS = 6
_BITS, _DESCRIPTION, _SAMPLE_FORMAT = 258, 270, 339
_IMAGEJ = {"C": "channels", "Z": "slices", "T": "frames"}


def survey(source: Any) -> tuple[str, dict[int, str]]:
    """A sentence on shape and type, and the names of the planes to show, by their index."""
    planes = source.n_frames
    axes = _axes(str(source.tag_v2.get(_DESCRIPTION, "")))
    if math.prod(axes.values()) != planes:
        axes = {"planes": planes}
    shape = {name: size for name, size in reversed(axes.items()) if size > 1}
    shape |= {"Y": source.height, "X": source.width}
    if (samples := len(source.getbands())) > 1:
        shape[source.mode] = samples
    sentence = f"Shape ({', '.join(map(str, shape.values()))}) as ({', '.join(shape)}), type {_type(source)}."
    if axes.get("C", 1) > 1:
        return sentence, dict(_channel(axes, channel) for channel in range(min(axes["C"], MAX_CHANNELS)))
    # A few planes without metadata are often channels.
    chosen = range(planes) if planes <= MAX_CHANNELS else (0, planes // 2, planes - 1)
    return sentence, {index: f"plane {index + 1} of {planes}" for index in chosen}


def _axes(description: str) -> dict[str, int]:
    """The sizes that ImageJ or OME metadata give, the fastest axis first."""
    if description.startswith("ImageJ="):
        return {axis: _number(rf"(?m)^{name}=(\d+)", description) for axis, name in _IMAGEJ.items()}
    order = re.search(r'DimensionOrder="XY([CZT]{3})"', description)
    return {axis: _number(rf'\bSize{axis}="(\d+)"', description) for axis in order[1]} if order else {}


def _number(pattern: str, text: str) -> int:
    return int(found[1]) if (found := re.search(pattern, text)) else 1


def _type(source: Any) -> str:
    kind = {2: "int", 3: "float"}.get(source.tag_v2.get(_SAMPLE_FORMAT, (1,))[0], "uint")
    return f"{kind}{source.tag_v2.get(_BITS, (1,))[0]}"


def _channel(axes: dict[str, int], channel: int) -> tuple[int, str]:
    """A channel's plane in the middle of the first time point, where a sample is most likely in focus."""
    place = {"C": channel, "Z": axes.get("Z", 1) // 2, "T": 0}
    index = 0
    for axis, size in reversed(axes.items()):
        index = index * size + place[axis]
    names = {"C": "channel", "Z": "slice", "T": "time point"}
    return index, ", ".join(
        f"{names[axis]} {place[axis] + 1} of {axes[axis]}" for axis in names if axes.get(axis, 1) > 1
    )
