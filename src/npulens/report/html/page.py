"""Render a result or a comparison as a page, and write it."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from npulens.errors import InputError
from npulens.phrases import counted
from npulens.profile import PIPE_NAMES
from npulens.profile.window import Window
from npulens.report import changes, wording
from npulens.report.html.launches import launch_views, listed_launches
from npulens.report.result import Comparison, Result, typical_pair
from npulens.staging import replace_file

FILE_NAME = "report.html"

_HOME = Path(__file__).parent
_STYLES = ("theme", "layout", "findings", "charts", "source", "timeline")
_SCRIPTS = ("tabs", "columns", "strip", "trace", "viewport", "painter", "details", "timeline", "main")
_DETAILED_PAIRS = 6


def result_page(result: Result, *, fresh: bool = False, window: Window | None = None) -> bytes:
    """`fresh` says that the result was made just now, from the source files as they are on this machine."""
    listed = listed_launches(result.launches)
    detailed = [each.launch for each in listed if each.view is not None]
    return render(
        "result.html",
        title=", ".join(list(dict.fromkeys(each.kernel or "unnamed" for each in result.launches))[:3]),
        result=result,
        listed=listed,
        views=launch_views(detailed, fresh, window or Window()),
    )


def comparison_page(comparison: Comparison) -> bytes:
    kernels = comparison.by_kernel()
    pairs = [typical_pair(each) for each in kernels]
    sides = [launch for pair in pairs[:_DETAILED_PAIRS] for launch in (pair.before, pair.after)]
    views = launch_views(sides, False, Window())
    return render(
        "comparison.html",
        title=f"{pairs[0].title}, before and after" if pairs else "Before and after",
        comparison=comparison,
        pairs=list(zip(pairs, map(len, kernels), strict=True)),
        sides=list(zip(views[::2], views[1::2], strict=True)),
    )


def write_page(path: Path, page: bytes) -> Path:
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} exists and is not an HTML file. Name a file such as {FILE_NAME}.")
    replace_file(path, page)
    return path


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HOME / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording,
        counted=counted,
        changes=changes,
        pipe_names=PIPE_NAMES,
        styles=_joined("styles", _STYLES, "css"),
        scripts=_joined("scripts", _SCRIPTS, "js"),
    )
    environment.filters.update(
        micro=_micro,
        us=lambda time_us: _micro(wording.microseconds(time_us)),
        percent=_percent,
        extent=lambda share: f"{100 * min(max(share or 0, 0), 1):.2f}%",
    )
    return environment


def _joined(folder: str, names: tuple[str, ...], suffix: str) -> Markup:
    return Markup("\n".join((_HOME / folder / f"{name}.{suffix}").read_text("utf-8") for name in names))


def _micro(text: str) -> str:
    return re.sub(r"(?<=\d) us\b", "\N{NO-BREAK SPACE}\N{MICRO SIGN}s", text)


def _percent(share: float | None) -> str:
    if share is None:
        return ""
    return "<0.1%" if 0 < share < 0.001 else f"{share:.{1 if 0 < share < 0.1 else 0}%}"
