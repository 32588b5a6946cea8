"""The forms in which a LiteLLM gateway logs its calls."""
