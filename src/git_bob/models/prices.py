"""Prices and context windows, from the data that genai-prices ships."""

import warnings
from typing import TYPE_CHECKING

from git_bob.core.chat import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def _calculation(provider: str, model: str, usage: Usage) -> "PriceCalculation | None":
    if not (provider and model):
        return None
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            return genai_prices.calc_price(counted, model, provider_id=provider)
    except (LookupError, ValueError):
        return None


def cost(provider: str, model: str, usage: Usage) -> float | None:
    """US dollars for one reply, or None where the price is unknown."""
    if not usage.tokens:
        return None
    found = _calculation(provider, model, usage)
    return float(found.total_price) if found else None


def context_window(provider: str, model: str) -> int | None:
    """How many tokens the model takes, where that is known."""
    found = _calculation(provider, model, Usage())
    return found.model.context_window if found else None
