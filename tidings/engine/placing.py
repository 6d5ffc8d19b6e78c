"""Lists for queries that name a placement: with its fields, or those of each reader's variant of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from tidings.engine.engine import Engine
from tidings.engine.query import Arm, Query, Ranking
from tidings.engine.ranking.runner import SHELF_LIFE
from tidings.engine.readers import Readers
from tidings.errors import TidingsError
from tidings.experiments import EXTERNAL

_SET_BY_REQUESTS = ("n", "related", "max_age", "explore_share")


class UnknownPlacementError(TidingsError):
    def __init__(self, name: str, known: Sequence[str]) -> None:
        super().__init__(f"there is no placement {name} (there are: {', '.join(known) or 'none'})")


def lists(engine: Engine, readers: Readers, now: float, asked: Query) -> list[Ranking]:
    """Each reader's."""
    if not asked.placement:
        return _ranked(engine, readers, now, asked)
    groups = defaultdict[int | None, list[int]](list)
    for position in range(count := len(readers.user_ids)):
        groups[_variant(engine, asked, readers, position)].append(position)
    found: dict[int, Ranking] = {}
    for variant, positions in groups.items():
        some = readers if len(positions) == count else readers.only(positions)
        found.update(zip(positions, _ranked(engine, some, now, placed(engine, asked, variant)), strict=True))
    return [found[position] for position in range(count)]


def page(engine: Engine, reader: Readers, now: float, boxes: Sequence[Query]) -> list[Ranking]:
    """One reader's, with no story twice. An article that is pinned to a box is kept for it."""
    rankings, shown, pinned = [], list[str](), [_pinned(engine, reader, now, box) for box in boxes]
    for number, box in enumerate(boxes):
        kept = [name for later in pinned[number + 1 :] for name in later if name not in pinned[number]]
        rankings += lists(engine, reader, now, replace(box, beside=(*shown, *kept)))
        shown += [item.article_id for item in rankings[-1].items]
    return rankings


def placed(engine: Engine, asked: Query, variant: int | None = None) -> Query:
    if not (name := asked.placement):
        return asked
    if name not in engine.placements:
        raise UnknownPlacementError(name, sorted(engine.placements))
    if variant is None:
        return asked.placed(name, engine.placements[name])
    chosen = (experiment := engine.experiments[name]).variants[variant]
    overruled = {field: None for field in chosen.changes() if field in _SET_BY_REQUESTS}
    arm = Arm(experiment.run, variant, chosen.name, chosen.ranker == EXTERNAL)
    return replace(asked, **overruled, arm=arm).placed(name, chosen.applied_to(engine.placements[name]))  # type: ignore[arg-type]


def _pinned(engine: Engine, reader: Readers, now: float, box: Query) -> list[str]:
    """The articles that are pinned to this box alone, and that it would show."""
    named = engine.editorial.pinned_for(box.placement)
    items = lists(engine, reader, now, replace(box, explain=False))[0].items if named else []
    return [item.article_id for item in items if item.article_id in named]


def _variant(engine: Engine, asked: Query, readers: Readers, position: int) -> int | None:
    """An anonymous visit is in none."""
    user_id, experiment = readers.user_ids[position], engine.experiments.get(asked.placement or "")
    return experiment.variant_of(readers.accounts.get(user_id, user_id)) if experiment and user_id else None


def _ranked(engine: Engine, readers: Readers, now: float, query: Query) -> list[Ranking]:
    if query.arm and query.arm.is_external:
        return [Ranking([], now + SHELF_LIFE, query) for _ in readers.user_ids]
    rankings = engine.rank(readers, now, query)
    for ranking in rankings:
        ranking.query = query
    return rankings
