from datetime import UTC, datetime

import pytest

from tidings.errors import TidingsError
from tidings.events import Article, Interaction

T = datetime(2019, 11, 9, 13, 0, tzinfo=UTC).timestamp()
NEWS = "".join(f'N{n}\tsports\tgolf\t"Title {n}\tAbstract\t\t[]\t[]\n' for n in range(1, 6))
BEHAVIOURS = "2\tU1\t11/9/2019 1:00:10 PM\tN1 N2\tN4\n1\tU1\t11/9/2019 1:00:00 PM\tN1 N2\tN3-1 N4-0\n"


def test_histories_come_once_and_first_and_articles_at_their_first_mention(read):
    log = read({"behaviors.tsv": BEHAVIOURS, "news.tsv": NEWS})
    events = list(log)
    assert [event.article_id for event in events[:4]] == ["N1", "N1", "N2", "N2"]
    assert T - 14 * 86_400 <= events[0].published_at == events[1].at < events[3].at < T
    assert events[4:] == [
        *(Article(f"N{n}", f'"Title {n}', T, "Abstract", "sports", tags=("golf",)) for n in (3, 4)),
        Interaction("U1", "N3", "impression", T, "1"),
        Interaction("U1", "N4", "impression", T, "1"),
        Interaction("U1", "N3", "click", T + 1, "1"),
        Interaction("U1", "N4", "impression", T + 10, "2"),
    ]
    assert log.skipped == {"articles that nobody was shown": 1}


def test_news_alone_is_a_corpus(read):
    assert read({"news.tsv": NEWS}).counts == {"articles": 5}


@pytest.mark.parametrize(
    "row",
    [
        "3\tU2\t11/9/2019",
        "3\tU2\tnoon\t\tN1-0",
        "3\tU2\t11/9/2019\t\tN1-7",
        "3\t\t11/9/2019\t\tN1-0",
        f"3\tU2\t11/9/2019\t{'N' * 513}\tN1-0",
    ],
    ids=lambda row: row[:25],
)
def test_a_bad_row_is_named(read, row):
    with pytest.raises(TidingsError, match=r"behaviors\.tsv, line 3"):
        read({"behaviors.tsv": BEHAVIOURS + row})
