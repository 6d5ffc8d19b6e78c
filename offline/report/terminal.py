"""The report's tables in a terminal."""

from collections.abc import Sequence

import click

from offline.evaluation.intervals import Estimate
from offline.evaluation.results import ModelSummary, ProtocolResult, Report, Row
from tidings.terminal import printable


def print_report(report: Report) -> None:
    for table in report.tables:
        title = f"{table.protocol.capitalize()} protocol: {table.requests:,} requests, {table.readers:,} readers"
        _print(title, {row.name: _ranking_cells(table, row) for row in table.rows})
    if report.models:
        title = f"Clusters, on {report.sampled_articles:,} articles"
        _print(title, {model.name: _clustering_cells(model) for model in report.models})
    for note in report.notes:
        click.echo(f"Note: {printable(note)}")


def _ranking_cells(table: ProtocolResult, row: Row) -> dict[str, str]:
    figures = {name: estimate.mean for name, estimate in row.metrics.items()}
    cells = {table.headline: "", "95% interval": _interval(row.metrics[table.headline])}
    cells |= {name: _number(value) for name, value in figures.items()}
    cells |= {name.split()[0]: _number(estimate.mean) for name, estimate in row.slices.items()}
    if row.coverage is not None:
        cells |= {"coverage": _number(row.coverage), "diversity": _number(row.diversity)}
    return cells


def _clustering_cells(model: ModelSummary) -> dict[str, str]:
    scores = model.scores
    cells = {
        "encoder": printable(model.encoder),
        "clusters": str(scores.clusters),
        "noise": f"{scores.noise:.0%}",
        "silhouette": _number(scores.silhouette),
        "Calinski-Harabasz": _number(scores.calinski_harabasz, 1),
    }
    if agreement := model.cluster_agreement:
        cells |= {"NMI": _number(agreement.nmi), "NMI by chance": _number(agreement.shuffled_nmi)}
        cells |= {"ARI": _number(agreement.ari), "purity": _number(agreement.purity)}
    return cells


def _print(title: str, rows: dict[str, dict[str, str]]) -> None:
    lines: list[Sequence[str]] = [["", *next(iter(rows.values()))]]
    lines += [[printable(name), *cells.values()] for name, cells in rows.items()]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    click.secho(title, bold=True)
    for name, *cells in lines:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]))
    click.echo()


def _interval(estimate: Estimate) -> str:
    return f"{estimate.low:.3f} to {estimate.high:.3f}"


def _number(value: float | None, digits: int = 3) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
