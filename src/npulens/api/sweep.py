"""`run --sweep`: one operator at several sizes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from npulens.api.run import run
from npulens.errors import InputError
from npulens.formats.opprof import opprof_name
from npulens.report.html.page import FILE_NAME
from npulens.report.html.sweep import sweep_page
from npulens.report.sweep import Point, Sweep, sweep_json
from npulens.staging import staged_folder
from npulens.toolchain.operator.request import filled

MAX_SIZES = 100


def sweep(
    sizes: str, *, inputs: Mapping[str, object], attrs: Mapping[str, object], output: Path, **settings: Any
) -> Sweep:
    """`sizes` is NAME=V1,V2,... Each value in turn replaces {NAME}, and gets a profile of its own."""
    found = re.fullmatch(r"(\w+)=((?:[1-9]\d{0,17},)*[1-9]\d{0,17})", sizes.replace(" ", ""))
    if not found or sizes.count(",") >= MAX_SIZES:
        raise InputError(f"--sweep takes a name and up to {MAX_SIZES} sizes above 0, as in N=1024,4096.")
    name, points = found[1], []
    if filled(inputs, {name: 0}) == inputs:
        raise InputError(f"No input has {{{name}}} in it. Write one as --input 'x=fp16[8,{{{name}}}]'.")
    for size in map(int, found[2].split(",")):
        values = {name: size}
        try:
            result = run(
                inputs=filled(inputs, values), attrs=filled(attrs, values), output=output, **settings
            )
        except InputError as error:
            raise InputError(f"With {name}={size}: {error}") from error
        points.append(Point(size, result))
    swept = Sweep(name, tuple(points), output / opprof_name().replace("OPPROF", "SWEEP"))
    with staged_folder(swept.folder) as folder:
        (folder / FILE_NAME).write_bytes(sweep_page(swept))
        (folder / "sweep.json").write_bytes(sweep_json(swept))
    return swept
