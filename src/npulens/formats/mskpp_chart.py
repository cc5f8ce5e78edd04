"""Write msKPP's pie chart of cycles by instruction, as one page that needs no network."""

import json
from collections.abc import Mapping
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from typing import BinaryIO

from npulens.profile.model_statistics import Statistic

_SCRIPT = "plotly/package_data/plotly.min.js"

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Instruction cycle consumption</title>
<style>
body {{ font: 15px system-ui, sans-serif; color: #1f2933; margin: 24px }}
h1 {{ font-size: 22px; margin: 0 0 4px }}
#chart {{ height: 75vh; min-height: 360px }}
</style>
<h1>Instruction cycle consumption</h1>
<p>{caption}</p>
<div id="chart"></div>
<script>"""

_TAIL = """</script>
<script>
Plotly.newPlot("chart", [{pie}], {{margin: {{t: 40, b: 40}}}}, {{responsive: true, displayModeBar: false}});
</script>
</html>
"""


def write_chart(file: BinaryIO, instructions: Mapping[str, Statistic], caption: str) -> None:
    pie = {
        "type": "pie",
        "labels": [escape(name, quote=False) for name in instructions],
        "values": [statistic.cycles for statistic in instructions.values()],
        "textinfo": "label+percent",
        "automargin": True,
        "hovertemplate": "%{label}: %{value:,} cycles<extra></extra>",
    }
    file.write(_HEAD.format(caption=escape(caption)).encode(errors="replace"))
    # Importing Plotly would take longer than a small model does.
    file.write(Path(str(distribution("plotly").locate_file(_SCRIPT))).read_bytes())
    file.write(_TAIL.format(pie=json.dumps(pie)).encode())
