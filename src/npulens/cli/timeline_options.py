"""The options that choose which part of a long run its traces keep."""

import math
import re

import click

from npulens.cli import options


def _core_ids(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    words = [word.strip() for word in re.split(r"[|,]", text)]
    if not all(re.fullmatch(r"[0-9]{1,4}", word) for word in words):
        raise click.BadParameter(f"{text!r} is not a list of core numbers, such as 0,3 or '0|3'.")
    return [int(word) for word in words]


def _span(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        start, end = text.split(":")
        return float(start or 0), float(end or math.inf)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not START:END in microseconds, such as 10:25.5.") from None


window = options.together(
    click.option(
        "--core-id", "core_ids", metavar="IDS", callback=_core_ids, help="The cores to trace, as in 0,3."
    ),
    click.option("--timeline-window", metavar="START:END", callback=_span, help="The microseconds to trace."),
    click.option("--timeline-limit", metavar="N", type=int, help="The most instructions to trace."),
)
