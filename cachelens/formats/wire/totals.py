"""Holds a usage's parts to the total that it states."""

from collections.abc import Container

from cachelens.inputs.unknown_counts import note_unknown


def adding_up(
    total: int | None,
    prompt: int | None,
    output: int | None,
    reasoning: int | None = None,
    of_prompt: Container[int | None] = (),
) -> tuple[int | None, int | None]:
    """The whole prompt and the whole output. None is unknown.

    `of_prompt` has the counts that some writers leave out of the prompt, such as cached tokens.
    Anything else that only the total holds is reasoning, which is billed as output.
    """
    if not total:
        is_apart = output is not None and (reasoning or 0) > output
        return prompt, (output or 0) + (reasoning or 0) if is_apart else output
    rest = total - (prompt or 0) - (output or 0)
    if rest < 0:
        if -rest not in of_prompt:
            note_unknown("total (less than its parts)", total)
        return prompt, output
    if prompt is None:
        return None if output is None else rest, output
    if output is not None and rest != reasoning and rest in of_prompt:
        return prompt + rest, output
    return prompt, (output or 0) + rest
