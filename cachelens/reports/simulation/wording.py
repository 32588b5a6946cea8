"""Sentences about a simulated conversation."""

from cachelens.core.units import count, duration, plural
from cachelens.reports.simulation import Overtaking, Simulation


def profile(report: Simulation) -> str:
    shape = report.profile
    fitted = f" Fitted to {plural(shape.fitted_threads, 'thread')}." if shape.fitted_threads else ""
    return (
        f"Simulated on {shape.model}: system prompt {count(shape.system_tokens)} tokens, exchange "
        f"{count(shape.exchange_tokens)}, current turn {count(shape.current_tokens)}, "
        f"{duration(shape.gap_seconds)} apart. Input cost only.{fitted}"
    )


def threshold(report: Simulation) -> str:
    if report.minimum_tokens is None:
        return "No minimum cacheable size is known for this model."
    when = f"on turn {report.threshold_turn:,}" if report.threshold_turn else "on no turn"
    return f"The whole history reaches the {report.minimum_tokens:,}-token cache minimum {when}."


def simulation_headline(report: Simulation) -> str:
    turns = list(report.policies[0].cost_usd)[-1]
    best = min(report.policies, key=lambda curve: curve.cost_usd[turns])
    caution = ", but drops context" if best.drops_context else ""
    return (
        f"Over {plural(int(turns), 'turn')}, {best.policy} costs least "
        f"(${best.cost_usd[turns]:,.4f}){caution}."
    )


def length_headings(report: Simulation) -> list[str]:
    return [f">{plural(int(turns), 'turn')}" for turns in report.policies[0].cost_usd]


def crossing(found: Overtaking) -> str:
    return f"From turn {found.turn:,}, {found.cheaper} has cost less in total than {found.dearer}."
