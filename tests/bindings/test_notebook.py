"""Results as a notebook's tables."""

import dataclasses
import pickle
from html.parser import HTMLParser

import pytest

from support.bindings import COMPAT, needs_plain_build
from support.paths import EXAMPLES

pytestmark = needs_plain_build

OUR_TAGS = {"div", "p", "table", "caption", "thead", "tbody", "tr", "th", "td"}
HOSTILE = "</td><script>alert(1)</script><img src=x onerror='a'>&lt;\u202e"


class Page(HTMLParser):
    """What a result shows. It fails on a tag that is not ours or not closed, or a ragged row."""

    def __init__(self, result):
        super().__init__()
        self.open, self.tables, self.text = [], [], ""
        self.feed(result._repr_html_())
        assert not self.open and self.text
        assert all(len({len(row) for row in table}) == 1 for table in self.tables)

    def handle_starttag(self, tag, attributes):
        assert tag in OUR_TAGS and {name for name, _ in attributes} <= {"class", "style"}
        self.open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        self.text += text
        if self.open[-1] in ("td", "th"):
            self.tables[-1][-1][-1] += text

    def column(self, heading):
        headings, *rows = next(table for table in self.tables if heading in table[0])
        return [row[headings.index(heading)] for row in rows]


def results(package, file):
    check, topology = package.check("cuda13", from_=file), package.topology(from_=file)
    diagnosis = package.doctor(from_=file)
    return [
        *(package.devices(from_=file), topology, *topology.devices[:1]),
        *(check, *check.verdicts[:1], diagnosis, *diagnosis.findings[:1]),
        *(question(from_=file) for question in (package.health, package.pick, package.place)),
        package.diff(file, COMPAT / "machine.json", COMPAT / "kernel.ptx"),
    ]


def made_hostile(value):
    if isinstance(value, str):
        return value + HOSTILE
    if isinstance(value, dict):
        return {made_hostile(key): made_hostile(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return type(value)(map(made_hostile, value))
    if dataclasses.is_dataclass(value):
        return type(value)(**{name: made_hostile(item) for name, item in vars(value).items()})
    return value


@pytest.mark.parametrize("name", ["broken-container", "mig", "mixed-vendors", "server-degraded"])
def test_outside_text_stays_text(package, name):
    more = [
        package.suggest("torch", gpu="h100", driver="570.26", python_version="3.12"),
        package.inspect(COMPAT / "kernel.ptx"),
    ]
    for result in results(package, EXAMPLES / f"{name}.json") + more * (name == "mig"):
        assert "<script>" not in Page(result).text
        text = Page(made_hostile(result)).text
        assert "\u202e" not in text
        assert HOSTILE[:-1] + "\\u202e" in text or isinstance(result, package.Health)


def test_devices_are_a_list_with_a_row_for_each(package):
    devices = package.devices(from_=COMPAT / "machine.json")
    page = Page(devices)
    assert page.column("cuda") == ["1", "0"] and page.column("memory") == ["24.0 GiB", "80.0 GiB"]
    assert "hip" not in page.tables[0][0]
    assert devices == list(devices) == pickle.loads(pickle.dumps(devices))
    assert Page(type(devices)()).text == "No accelerator was found."


def test_a_no_shows_its_cause_and_its_fix(package):
    diagnosis = package.doctor(from_=EXAMPLES / "broken-container.json")
    assert Page(diagnosis).column("fix") == [finding.fix for finding in diagnosis]
    refused = Page(package.check("cuda13", gpu="t4", driver="550.54"))
    assert refused.column("verdict") == ["incompatible"] and "580" in refused.column("fix")[0]
    unmet = package.pick(count=9, from_=COMPAT / "machine.json")
    assert Page(unmet).column("reason") == [each.reason for each in unmet.passed_over]
    unknown = dataclasses.replace(diagnosis, findings=(), conclusive=False)
    assert Page(unknown).text.startswith("Could not tell")
