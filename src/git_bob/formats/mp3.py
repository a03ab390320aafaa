"""Sound as MP3."""

import itertools
from collections.abc import Iterable

import lameenc


def encode(pieces: Iterable[tuple[bytes, int]]) -> bytes:
    """One file from opcodes of 16-bit mono samples, each with the same rate."""
    first, rest = next(stream := iter(pieces)), stream
    encoder = lameenc.Encoder()
    encoder.set_in_sample_rate(first[1])
    encoder.set_channels(1)
    encoder.set_bit_rate(64)
    encoder.silence()
    frames = [encoder.encode(samples) for samples, _ in itertools.chain([first], rest)]
    return b"".join([*frames, encoder.flush()])
