"""The figures of an evaluation. The report's page and its JSON both come from these."""

from msgspec import Struct

from offline.evaluation.intervals import Estimate
from offline.settings import TrainSettings


class Row(Struct, kw_only=True):
    name: str
    is_baseline: bool
    metrics: dict[str, Estimate]
    slices: dict[str, Estimate]
    """The headline metric on part of the requests."""
    lead: Estimate
    """The paired difference in the headline metric from the best baseline."""
    hit_shares: list[float]
    """The share of the relevant articles in each of the table's `places`."""
    coverage: float | None = None
    diversity: float | None = None


class ProtocolResult(Struct, kw_only=True):
    """One table of the report: a row for each model and baseline under one protocol."""

    protocol: str
    description: str
    headline: str
    requests: int
    readers: int
    slice_sizes: dict[str, int]
    best_baseline: str
    places: list[str]
    rows: list[Row]
    small_slices: dict[str, int] = {}
    """The sizes of the slices that have too few requests to be scored."""


class ClusteringScores(Struct, kw_only=True):
    clusters: int
    noise: float
    silhouette: float | None
    calinski_harabasz: float | None


class Agreement(Struct, kw_only=True):
    """Of clusters, or of strongest topics, with the original labels."""

    nmi: float
    ari: float
    purity: float
    shuffled_nmi: float
    """What chance scores. It grows with the number of groups and labels, and falls with that of articles."""
    shuffled_purity: float


class Group(Struct, kw_only=True):
    """A cluster or a topic that holds at least one article of the sample."""

    number: int
    share: float
    keywords: list[str]
    headlines: list[str]
    labelled: int
    """How many of its articles have a label."""
    label: str | None
    label_share: float | None
    """Of the articles that have a label, as in purity."""


class ArticleMap(Struct, kw_only=True):
    """One element for each of the report's `headlines`."""

    clusters: list[int]
    plane: list[list[float]]
    space: list[list[float]]


class ModelSummary(Struct, kw_only=True):
    """A model's clusters, topics and map, on a sample of the articles."""

    name: str
    id: str
    encoder: str
    clusterer: str
    scores: ClusteringScores
    cluster_agreement: Agreement | None
    topic_agreement: Agreement | None
    clusters: list[Group]
    topics: list[Group]
    topic_count: int
    map: ArticleMap
    protocol: str | None = None
    """The one in which this very model was measured."""


class Trial(Struct, kw_only=True):
    """One candidate of `tidings tune`. If it could not be trained, it has a `failure` and no scores."""

    settings: TrainSettings
    seconds: float
    quality: float | None = None
    lead: Estimate | None = None
    """The paired difference in quality from the first trial that did not fail."""
    scores: ClusteringScores | None = None
    failure: str | None = None


class Tuning(Struct, kw_only=True):
    metric: str
    requests: int
    seen_until: float
    best: TrainSettings
    trials: list[Trial]


class LogSize(Struct, kw_only=True):
    """What was evaluated, and the times of its first and last event."""

    articles: int
    reads: int
    start: float
    end: float


class Report(Struct, kw_only=True):
    source: str
    log: LogSize
    featured: list[str]
    """The models that the report opens with. Their scores play no part in the choice."""
    notes: list[str]
    tables: list[ProtocolResult]
    sampled_articles: int
    headlines: list[str]
    labels: list[str | None]
    models: list[ModelSummary]
    tuning: Tuning | None = None
