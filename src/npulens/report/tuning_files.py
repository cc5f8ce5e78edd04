"""A tuning's JSON, CSV and page."""

import csv
import io

from npulens.formats.csv_table import as_text
from npulens.report.html.tuning import tuning_page
from npulens.report.json_document import json_line
from npulens.report.tuning import Trial, Tuning, Value
from npulens.staging import replace_file


def tuning_json(tuning: Tuning) -> bytes:
    def record(trial: Trial) -> dict[str, object]:
        fields = ("params", "duration_us", "status", "reason", "verified")
        return {name: getattr(trial, name) for name in fields} | {"tie": tuning.is_tie(trial)}

    document = {
        "predicted": True,
        "soc": tuning.soc,
        "folder": tuning.folder,
        "best": record(tuning.best) if tuning.best else None,
        "trials": [record(trial) for trial in tuning.trials],
    }
    return json_line(document)


def write_tuning(tuning: Tuning) -> None:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow([*tuning.trials[0].params, "predicted_duration_us", "status", "tie", "reason"])
    for trial in tuning.trials:
        values = [trial.params[name] for name in tuning.trials[0].params]
        duration = "NA" if trial.duration_us is None else trial.duration_us
        writer.writerow(
            [
                *map(_cell, values),
                duration,
                trial.status,
                int(tuning.is_tie(trial)),
                _cell(trial.reason or ""),
            ]
        )
    replace_file(tuning.folder / "tune.csv", table.getvalue().encode())
    replace_file(tuning.folder / "tune.json", tuning_json(tuning))
    replace_file(tuning.folder / "tune.html", tuning_page(tuning))


def _cell(value: Value) -> Value:
    return as_text(value) if isinstance(value, str) else value
