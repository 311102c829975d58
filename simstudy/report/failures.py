"""The replications that failed or warned, with the first message where the draws are at hand."""

from simstudy.report.keys import all_keys, grouped, varying
from simstudy.report.labels import Labels
from simstudy.report.saved import has_draws
from simstudy.report.sheet import Sheet, SheetTable
from simstudy.study.columns import Row
from simstudy.study.summaries.results import Results

_KINDS = {"failed": "Failed", "undefined": "No finite value", "warned": "Warned"}
_MOST_LINES = 100


def failures_sheet(results: Results, rows: list[Row], labels: Labels) -> Sheet:
    troubled = [own[0] for own in grouped(rows, ["draws"]).values() if any(map(own[0].get, _KINDS))]
    if not troubled:
        return Sheet("Failures", [], ["No replication failed."])
    series = "method" if labels.study.has_methods else "statistic"
    keys = [key for key in all_keys(labels.study) if key not in (series, "level")]
    stub, shown = [*varying(rows, keys), series], troubled[:_MOST_LINES]
    kinds = [kind for kind in _KINDS if any(row.get(kind) for row in troubled)]
    lines = [
        [labels.value(key, row.get(key)) for key in stub]
        + [_first_message(results, row)]
        + [f"{row[name]:,}" for name in (*kinds, "replications")]
        for row in shown
    ]
    table = SheetTable(
        [*map(labels.key, stub), "First message"],
        [*(_KINDS[kind] for kind in kinds), "Replications"],
        {"": [[(text, "") for text in line] for line in lines]},
    )
    notes = ["The estimates leave out replications that failed."]
    if len(shown) < len(troubled):
        notes.append(
            f"These are the first {len(shown)} of {len(troubled):,}; {results.table_path.name} "
            "counts them all."
        )
    if not all(has_draws(results, row) for row in shown):
        notes.append("Messages are kept with the draws, and are left out where those are missing.")
    return Sheet("Failures", [table], notes)


def _first_message(results: Results, row: Row) -> str:
    """An error's, before any warning's."""
    if not has_draws(results, row):
        return ""
    count = row["replications"]
    for piece in results.read(*results.sources[row["draws"]], count):
        for message in piece.messages:
            is_error = message.kind not in ("warned", "undefined")
            if message.replication < count and (is_error or not row["failed"]):
                return message.text
    return ""
