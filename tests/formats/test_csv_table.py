import pytest

from npulens.errors import InputError
from npulens.formats.csv_table import read_table

SAVED_AS = {
    "written": "name,time(us),cycles,ratio,\nadd,1234.500000,1502,0.450000,\n",
    "bom and crlf": "\ufeffname,time(us),cycles,ratio\r\nadd,1234.5,1502,0.45\r\n",
    "quoted": '"name","time(us)","cycles","ratio"\n"add","1234.5","1502","0.45"',
    "semicolons": "name;time(us);cycles;ratio\nadd;1234,5;1502;0,45\n",
    "tabs": "name\ttime(us)\tcycles\tratio\nadd\t1234.5\t1502\t0.45\n",
    "quoted decimal commas": 'name,time(us),cycles,ratio\nadd,"1234,5",1502,"0,45"\n',
    "grouped digits": 'name,time(us),cycles,ratio\nadd,"1,234.5","1,502",0.45\n',
    "grouped by dots": "name;time(us);cycles;ratio\nadd;1.234,5;1.502;0,45\n",
    "title and blank rows": "sep=,\nRun 3,,,\n\nname,time(us),cycles,ratio\n,,,\nadd,1234.5,1502,0.45\n\n",
    "other case and order": "RATIO, Cycles ,Time (us),NAME\n0.45,1502,1234.5,add\n",
    "formatted cells": "name,time(us),cycles,ratio\nadd,1.2345E+03,1502.0,45%\n",
}


def rows_of(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, "name", "cycles").rows


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_saved_again_reads_the_same(tmp_path, form):
    (row,) = rows_of(tmp_path, SAVED_AS[form])
    assert (row.text("name"), row.number("time(us)"), row.integer("cycles")) == ("add", 1234.5, 1502)
    assert row.number("ratio") == pytest.approx(0.45)


@pytest.mark.parametrize("missing", ["NA", "N/A", "-", "", "#N/A"])
def test_a_missing_value_is_not_zero(tmp_path, missing):
    (row,) = rows_of(tmp_path, f"name,cycles,ratio\nadd,{missing},0\n")
    assert (row.number("cycles"), row.number("absent"), row.number("ratio")) == (None, None, 0)


def test_another_number_settles_an_ambiguous_one(tmp_path):
    (row,) = rows_of(tmp_path, "name;cycles;time(us);ratio\nadd;1;1,502;0,5\n")
    assert row.number("time(us)") == 1.502


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "name;cycles;time(us)\nadd;1;1,502\n",
            r"table.csv:2: '1,502' under time\(us\) may have a decimal mark",
        ),
        ("name,cycles,time(us)\nadd,1,fast\n", r"table.csv:2: 'fast' under time\(us\) is not a number"),
        ("name,cycles,time(us)\nadd,1,inf\n", "is not a number"),
        ("name,cycles,time(us)\nadd,1,1,5\n", "table.csv:2 has more cells than the header's 3"),
        ("name,cycles,time(us)\nadd,1", "truncated: line 2 ends after 2 of 3 cells"),
        ("name,cycles,time(us),\nadd,1,2.000000,\nsub,1,2.0", "truncated: line 3"),
        ("name,cycles,Cycles\n", "two columns named cycles"),
        ("a,b\n1,2\n", "no header row with the columns name, cycles"),
        ("name,cycles\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        [row.number("time(us)") for row in rows_of(tmp_path, text)]
