"""Reports for programs: JSON and JUnit XML."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from kbench.report.roof import point
from kbench.report.sections import Entry, Section, full_variant, variant
from kbench.report.text import literal
from kbench.report.verdict import Totals, Verdict
from kbench.results.csvfile import layer_record, row_record
from kbench.results.row import FORMAT_VERSION, Row

_CHOSEN = ("impl", "layout", "params", "ms", "gflops", "workspace_bytes", "rel_error")
_JUNIT = {"unsupported": "skipped", "wrong": "failure", "failed": "error"}


def as_json(verdicts: Sequence[Verdict], rows: Sequence[Row] | None = None) -> str:
    """The verdicts with their choice for each layer, and any rows as the CSV has them."""
    document = {"format_version": FORMAT_VERSION, "verdicts": [_verdict(v) for v in verdicts]}
    if rows is None:
        return json.dumps(document, indent=2)
    records = [row_record(row) for row in rows]
    for record in records:
        if not math.isfinite(record["rel_error"] or 0):  # JSON has no NaN
            record["rel_error"] = None
    return json.dumps(document | {"rows": records})


def _verdict(verdict: Verdict) -> dict[str, Any]:
    def totals(by_layout: Totals) -> dict[str, Any]:
        return {
            layout: {
                "ms": total.ms if total.picks else None,
                "gflops": total.gflops,
                "ratio_to_peers": verdict.ratio(total),
                "lacking": [entry.layer.name for entry in total.lacking],
            }
            for layout, total in by_layout.items()
        }

    return {
        **verdict.section.conditions._asdict(),
        **verdict.limits._asdict(),
        "best": totals(verdict.best),
        "peers": totals(verdict.peers) if any(t.picks for t in verdict.peers.values()) else None,
        "backends": {name: totals(each) for name, each in verdict.backends.items()},
        "alone": {name: totals(each) for name, each in verdict.alone.items()},
        "layers": [
            layer_record(entry.layer)
            | {"choice": {layout: _choice(verdict, entry, layout) for layout in verdict.best}}
            for entry in verdict.section.entries
        ],
    }


def _choice(verdict: Verdict, entry: Entry, layout: str) -> dict[str, Any] | None:
    row = verdict.best[layout].picks.get(entry)
    if row is None:
        return None
    at = point(row)
    return {name: getattr(row, name) for name in _CHOSEN} | {
        "share_of_roof": at.share if at else None,
        "tied_with": [f"{variant(tie)} {tie.layout}" for tie in verdict.ties(entry, layout)],
    }


def as_junit(sections: Sequence[Section]) -> str:
    """A test case a row: `wrong` is a failure, `failed` an error and `unsupported` a skip."""
    root = ElementTree.Element("testsuites", _tally([r for s in sections for r in s.rows]))
    for section in sections:
        name = literal(section.title)
        suite = ElementTree.SubElement(root, "testsuite", _tally(section.rows), name=name)
        for row in section.rows:
            case = ElementTree.SubElement(
                suite,
                "testcase",
                classname=literal(f"{row.layer.suite}.{row.layer.name}"),
                name=literal(f"{row.layer.name} {full_variant(row)}"),
            )
            if row.status == "ok":
                case.set("time", f"{(row.ms or 0) / 1e3:.9f}")
            else:
                ElementTree.SubElement(case, _JUNIT[row.status], message=literal(row.reason))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode()  # type: ignore[no-any-return]


def _tally(rows: Sequence[Row]) -> dict[str, str]:
    seen = Counter(row.status for row in rows)
    counts = {"failures": seen["wrong"], "errors": seen["failed"], "skipped": seen["unsupported"]}
    return {name: str(count) for name, count in ({"tests": len(rows)} | counts).items()}
