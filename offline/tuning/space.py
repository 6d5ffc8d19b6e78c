"""The settings that the search varies."""

from offline.evaluation.settings import chosen

RANGES: dict[str, tuple[float, float]] = {
    "topic_count": (8, 200),
    "cluster_count": (4, 256),
    "min_cluster_share": (0.002, 0.1),
    "min_samples": (1, 20),
    "hdbscan_dimensions": (2, 32),
}
BY_CLUSTERER = {"kmeans": ("cluster_count",), "hdbscan": ("min_cluster_share", "min_samples", "hdbscan_dimensions")}
SEARCHED = ("encoder", "clusterer", *RANGES)


def kept_settings(names: str) -> list[str]:
    return chosen(names.replace("-", "_"), SEARCHED, "--tune-keep")
