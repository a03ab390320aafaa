"""Sound as MP3."""

from collections.abc import Iterable

import lameenc


def encode(pieces: Iterable[tuple[bytes, int]]) -> bytes:
    """One file from pieces of 16-bit mono sound. Each is its samples and their rate, the same for all."""
    remaining = iter(pieces)
    first_samples, sample_rate = next(remaining)
    encoder = lameenc.Encoder()
    encoder.set_in_sample_rate(sample_rate)
    encoder.set_channels(1)
    encoder.set_bit_rate(64)
    encoder.silence()
    frames = [encoder.encode(first_samples)]
    for samples, _ in remaining:
        frames.append(encoder.encode(samples))
    frames.append(encoder.flush())
    return b"".join(frames)
