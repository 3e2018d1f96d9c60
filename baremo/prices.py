"""What a model's tokens cost."""

from dataclasses import dataclass
from typing import NamedTuple


class Usage(NamedTuple):
    input_tokens: int = 0  # All of them, cached ones too.
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class Rates(NamedTuple):
    """USD per million tokens."""

    input: float = 0
    output: float = 0
    cache_read: float = 0
    cache_write: float = 0


@dataclass(frozen=True)
class Price:
    # Each tier applies to the whole call once its prompt has more tokens than this. Ascending.
    tiers: tuple[tuple[int, Rates], ...] = ((0, Rates()),)

    def rates(self, input_tokens: int) -> Rates:
        return next((rates for start, rates in reversed(self.tiers) if input_tokens > start), self.tiers[0][1])

    def cost(self, usage: Usage) -> float:
        rates = self.rates(usage.input_tokens)
        uncached = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
        return (
            uncached * rates.input
            + usage.cache_read_tokens * rates.cache_read
            + usage.cache_write_tokens * rates.cache_write
            + usage.output_tokens * rates.output
        ) / 1e6

    def times(self, factor: float) -> Price:
        return Price(tuple((start, Rates(*(rate * factor for rate in rates))) for start, rates in self.tiers))

    def ceiling(self, usage: Usage) -> float:
        """The most that this many tokens can cost, however they are cached."""
        rates = self.rates(usage.input_tokens)
        return (usage.input_tokens * max(rates.input, rates.cache_write) + usage.output_tokens * rates.output) / 1e6
