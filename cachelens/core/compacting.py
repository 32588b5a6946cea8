"""What a compaction writes and leaves, where the logs at hand do not show it."""

# Assumed: a summary is a fifth of the history that it replaces, up to a limit.
_SUMMARY_SHARE = 0.2
_MAX_SUMMARY_TOKENS = 10_000

# For coding agents, from the public logs in benchmarks/README.md. compaction_check.py there prints
# them. Tokens are the lower quartile, the mean and the upper quartile.
USUAL_CARRIED_TOKENS = (14_000, 17_000, 22_000)  # on top of the base prompt
USUAL_REREAD_TOKENS = (0, 10_000, 27_000)
USUAL_KEPT_SHARE = 0.5  # of the base prompt, that stays cached
USUAL_BASE_TOKENS = 35_000  # the median first prompt of the Claude Code sessions there


def summary_tokens(history_tokens: int) -> int:
    return min(int(history_tokens * _SUMMARY_SHARE), _MAX_SUMMARY_TOKENS)


def is_summarized(prompt_tokens: int, previous_prompt_tokens: int, is_stated: bool) -> bool:
    """Whether a compaction replaced the history. One that only clears old results leaves most.

    So does a summary under a small window, and there only the client's statement can tell.
    """
    return prompt_tokens < previous_prompt_tokens / (1 if is_stated else 2)
