"""What `check` prints: the findings, and a line that counts them."""

from rich.text import Text

from npulens.phrases import counted
from npulens.program import Severity
from npulens.report.result import Result, distinct_findings
from npulens.report.terminal import finding_parts, make_console, plain, show


def print_check(result: Result) -> None:
    distinct = distinct_findings(result.findings)
    errors, warnings, advice = (sum(each.severity is severity for each in distinct) for severity in Severity)
    kernels = ", ".join(name or "the program" for name in result.by_kernel())
    count = sum(not launch.is_host_fault for launch in result.launches)
    launches = f" ({count} launches)" * (count > 1)
    verdict = Text(counted(errors, "error"), "bold red" if errors else "bold green")
    verdict += plain(
        f", {counted(warnings, 'warning')} and {counted(advice, 'suggestion')} in {kernels}{launches}."
    )
    gap = [Text()] * bool(distinct)
    show(make_console(), [*finding_parts(result), *gap, verdict, *map(plain, result.notes)])
