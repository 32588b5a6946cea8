"""Names, tiers, regions and hours, by the input rate in dollars per million."""

import pytest
from pytest import approx

from tests.pricing.test_book import rates

CASES = [
    ("claude-mythos-5-1", {}, 10),
    ("anthropic.claude-mythos-preview", {}, 27.5),
    ("anthropic/claude-3.7-sonnet:thinking", {"provider": "openrouter"}, 3),
    ("openrouter/anthropic/claude-sonnet-4.5:nitro", {}, 3),
    ("openrouter/openai/gpt-4.1:nitro", {}, 2),
    ("anthropic.claude-3-5-sonnet-20240620-v1:0:200k", {}, 3),
    ("databricks/databricks-claude-sonnet-4-6", {"provider": "databricks"}, 3),
    ("bedrock/us.openai.gpt-5.4", {"provider": "bedrock"}, 2.75),
    ("us.openai.gpt-6-astra", {"region": "regional"}, 11),
    ("global.openai.gpt-6-astra", {"provider": "bedrock"}, 10),
    ("us-gov.anthropic.claude-opus-4-8", {}, 6),
    ("bedrock/us-gov-west-1/anthropic.claude-3-5-sonnet-20240620-v1:0", {}, 3.6),
    ("us-gov.openai.gpt-5.4", {}, 3.375),
    ("gpt-6-astra", {"service_tier": "ultrafast"}, 60),
    ("gpt-5.4", {"service_tier": "ultrafast"}, None),
    ("gpt-5.4", {"service_tier": "flex", "region": "regional"}, 1.375),
    ("gpt-4.1", {"region": "regional"}, 2),
    ("gemini-2.5-flash-lite", {"service_tier": "priority"}, 0.18),
    ("gemini-2.5-flash-lite", {"region": "regional"}, 0.1),
    ("gemini-2.5-pro", {"day": "2026-12-10", "provider": "vertex_ai"}, 1.25),
    ("vertex_ai/gemini-2.5-pro", {"day": "2026-12-10"}, 1.25),
    ("gemini-2.5-pro", {"day": "2026-12-10", "provider": "gemini"}, 0.75),
    ("deepseek-v4-pro", {"day": "2026-07-15T08:00"}, 0.435),
    ("deepseek-v4-pro", {"day": "2026-08-22T02:00"}, 1.32),  # the last Saturday with peak hours
    ("deepseek-v4-pro", {"day": "2026-12-18T02:00"}, 1.32),
    ("deepseek-v4-pro", {"day": "2026-12-18T04:00"}, 0.66),
    ("deepseek-v4-pro", {"day": "2026-12-19T02:00"}, 0.66),
    ("deepseek-v4-pro", {"day": "2026-10-01T02:00"}, 0.66),
    ("deepseek-v4-flash", {"day": "2026-08-18T09:30"}, 0.44),
]


@pytest.mark.parametrize(("model", "terms", "rate"), CASES)
def test_input_rate(model, terms, rate):
    found = rates(model, **terms)
    assert (found and found[0]) == approx(rate)
