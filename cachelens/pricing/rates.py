"""The rates of a model. The status line imports this folder, so it needs no slow library."""

from typing import NamedTuple

# Claude's ratios to the input rate. They also stand in where no model is known.
WRITE_RATIO = 1.25
LONG_WRITE_RATIO = 2.0
READ_RATIO = 0.1
MAX_RATE = 5000  # dollars per million tokens


class Rates(NamedTuple):
    """US dollars per million tokens, for the whole of a request whose prompt is in this tier."""

    input: float
    cache_read: float
    cache_write: float
    long_write: float
    output: float
    web_search: float = 0  # per thousand
    above_tokens: int = -1
    # None is the rate of text.
    audio_input: float | None = None
    audio_read: float | None = None
    audio_output: float | None = None
    image_output: float | None = None

    def times(self, ratio: float, output_ratio: float | None = None) -> "Rates":
        media = self.audio_input, self.audio_read, self.audio_output, self.image_output
        return Rates(
            self.input * ratio,
            self.cache_read * ratio,
            self.cache_write * ratio,
            self.long_write * ratio,
            self.output * (ratio if output_ratio is None else output_ratio),
            self.web_search,
            self.above_tokens,
            *(rate and rate * ratio for rate in media),
        )
