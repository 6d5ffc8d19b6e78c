"""A table whose meaning is in doubt is refused, and the option in the message mends it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.files.reading import TIME_OF_UNDATED_LOGS

T = 1_705_304_520  # 2024-01-15 07:42 UTC
DAY = 1_705_276_800


def log(names, *rows):
    return {"clicks.csv": f"user_id,article_id,{names}\n" + "".join(f"ann,1,{row}\n" for row in rows)}


def news(names, *rows):
    return {"news.csv": f"id,title,{names}\n" + "".join(f"{n},Story {n},{row}\n" for n, row in enumerate(rows, 1))}


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("visit_time", "2024/1/15 7:42:00"),
        ("event_timestamp", f"{T}000000"),
        ("click_timestamp", f"{T}000"),
        ("Zeitpunkt", "15.01.2024 07:42"),
        ("t", T),
        ("session_id,read_time,collector_tstamp", f"{T - 99},45000,2024-01-15 07:42:00.000"),
        ("signup_date,viewed", "2020-03-04,2024-01-15T07:42Z"),
        ("event_date,event_timestamp", f"20240115,{T}000000"),
        ('"Seen on, UTC"', "15 Jan 2024 7:42 AM"),
        ("", "2024-01-15 07:42:00"),
        ("date,time", "2024-01-15,07:42:00"),
        ("date,Uhrzeit", "15/01/2024,7:42 AM"),
        ("date,time", "2024-01-15 00:00:00,7:42"),
        ("date,hour,minute", "20240115,7,42"),
        ("Tag,Zeit", "15.01.2024,07:42"),
        ("year,month,day,hour,minute", "2024,1,15,7,42"),
        ("date,time", "20240115,074200"),
        ("date,time", "45306,0.3208333333"),
        ("date,time,half", "2024-01-15,7:42,AM"),
        ("date,date_gmt", "2024-01-15 08:42,2024-01-15 07:42"),
        ("time,visit_start", "45000.5,2024-01-15 07:42"),
        ("date,ts", f"2024-01-15,{T}"),
        ("time,timezone", "2024-01-15 08:42,Europe/Paris"),
        ("time,utc_offset", "2024-01-15 02:42:00,-05:00"),
    ],
)
def test_an_unused_time_or_part_of_one(obey, names, cells):
    assert obey(log(names, cells), "looks like") == [Interaction("ann", "1", at=T)]


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("CREATION_TIMESTAMP", T),
        ("created_utc", f"{T}.0"),
        ("modified,post_date", "2024-03-01 10:00,2024-01-15 07:42"),
        ("created_at,first_published_at", "2024-01-02 10:00,2024-01-15 07:42"),
    ],
)
def test_an_unused_time_of_publication(obey, names, cells):
    assert obey(news(names, cells), "looks like") == [Article("1", "Story 1", T)]


def test_the_advice_overrules_an_earlier_choice(obey):
    assert obey(log("Tag,Zeit", "15.01.2024,07:42"), "time of day", columns="at=Tag")[0].at == T


def test_a_time_that_only_late_rows_have(obey):
    assert obey(log("visit_time", *[""] * 300, T), "visit_time")[0].at == T


def test_numbers_that_only_resemble_times(obey):
    assert obey(log("time", 45000, 31000), "a duration")[0].at == TIME_OF_UNDATED_LOGS
    assert obey(log("date", 2024011507), "a date and an hour")[0].at == T - 42 * 60
    assert obey(log("date", 2401150742), "a date and an hour")[0].at == T


@pytest.mark.parametrize(
    ("names", "rows", "kinds"),
    [
        ("event_name", ["page_view", "impression"], ["click", "impression"]),
        ("feedback_type", ["dislike"], ["dislike"]),
        ("was", ["Page View", "Like"], ["click", "like"]),
        ("label", [0, 1], ["impression", "click"]),
        ("event_name", ["view"] * 300 + ["share"], ["click"] * 300 + ["share"]),
    ],
)
def test_an_unused_kind(obey, names, rows, kinds):
    assert [event.kind for event in obey(log(names, *rows), f"'{names}' .* looks like")] == kinds
    assert {event.kind for event in obey(log(names, *rows), "looks like", other=True)} == {"click"}


def test_a_kind_column_that_says_nothing_has_a_rival(obey):
    assert obey(log("type,event_name", "article,share"), "'event_name'")[0].kind == "share"


def test_a_clicked_flag_tells_clicks_from_impressions(read):
    assert [event.kind for event in read(log("clicked", "False", "True"))] == ["impression", "click"]


def test_unknown_kinds_are_listed_together_and_can_be_skipped(obey):
    files = log("event", "page_view", "page_ping", "saved", '"Scrolled, 50%"', "page_ping")
    events = obey(files, "'page_ping', 'Scrolled, 50%' are none of", kinds="saved=like")
    assert [event.kind for event in events] == ["click", "like"]


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        ("status", ["published", "draft"]),
        ("post_status,post_type", ["publish,post", "inherit,revision", "trash,post", "publish,nav_menu_item"]),
        ("Status", ["Online", "Entwurf"]),
        ("workflow_state", ["done", "In Review"]),
        ("published", ["true", "false"]),
        ("state", [1, -2]),
        ("is_deleted", [0, 1]),
        ("deleted_at,date", ["NULL,", f"2024-02-01 10:00,{T}"]),
        ("status", ["live", *["draft"] * 300, "archived"]),
    ],
)
def test_an_unused_status(obey, names, rows):
    files = news(f"{names},pub_date", *(f"{row},{T}" for row in rows))
    assert obey(files, "the status column") == [Article("1", "Story 1", T)]
    assert len(obey(files, "the status column", other=True)) == len(rows)


def test_a_draft_in_the_last_row_is_found(obey):
    assert len(obey(news("status", *["published"] * 300, "draft"), "'draft'")) == 300


def test_rows_can_be_chosen_by_any_column(read):
    chosen = read(log("bot,site", "0,A", "1,A", ",b", "0,c"), rows="bot!=1,site=a,site=B")
    assert (len(chosen), chosen.skipped) == (2, {"rows left out by --rows": 2})
    with pytest.raises(TidingsError, match="no table has the column 'robot'"):
        read(log("site", "a"), rows="robot!=1")


def test_page_views_are_not_articles(obey):
    pages = f"id,anonymous_id,user_id,timestamp,url,title\ne1,x1,ann,{T},/a,One\ne2,x2,,{T + 1},/a,One\n"
    assert obey({"pages.csv": pages}, "the reader column 'user_id' and no article column") == [
        Article("/a", "One", T, url="/a"),
        Interaction("ann", "/a", at=T),
        Interaction("x2", "/a", at=T + 1),
    ]


def test_authors_are_not_readers(obey):
    posts = {"posts.csv": f"post_id,user_id,title,body,created_at\n1,ed,One,Text,{T}\n"}
    assert obey(posts | log("at", T), "as the author") == [
        Article("1", "One", T, "Text"),
        Interaction("ann", "1", at=T),
    ]


def test_visitors_who_are_not_logged_in_are_not_dropped(obey):
    files = {"ga4.csv": "user_id,user_pseudo_id,item_id\nann,1.5,1\n,2.7,1\n"}
    assert [event.user_id for event in obey(files, "would be dropped")] == ["ann", "2.7"]


@pytest.mark.parametrize(
    "files",
    [
        log("at,device_type,referrer,status,signup_date", f"{T},phone,share,trial,2020-01-01", f"{T},pc,search,paid,"),
        log("read_time,time_on_page,session_id,timezone", f"21.5,00:45,{T},Europe/Paris"),
        log("date,updated_at,duration", "2024-01-15,2024-01-15 09:00,03:20"),
        log("at,event_name,timezone", "2024-01-15T07:42Z,page_view,Asia/Tokyo"),
        news(
            "status,comment_status,state,type,user_id", "published,open,Maine,video,7", "Published,closed,Ohio,text,7"
        ),
        news("views,word_count,candidate,updated_by,read_time", "45000,1200,Smith 2024,editor2,5 min"),
    ],
)
def test_columns_that_change_nothing_raise_no_doubt(read, files):
    assert len(read(files)) == next(iter(files.values())).count("\n") - 1


def test_a_choice_for_one_sort_of_table_leaves_the_other_alone(read):
    files = news("date", DAY) | log("date", T)
    for columns in ("at=date", "published_at=date"):
        assert list(read(files, columns=columns)) == [Article("1", "Story 1", DAY), Interaction("ann", "1", at=T)]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("nr,heading,slot\n1,One,teaser\n2,Two,headline\n", "title=heading"),
        ("Export\nID,post_content,post_title\n1,Text,One\n", "title=post_title,body=post_content"),
        ("member_id,page_url\n1,/a\n", "user_id=member_id,article_id=page_url"),
    ],
)
def test_a_header_that_lacks_columns_gets_likely_ones(read, text, columns):
    with pytest.raises(TidingsError, match=f"no header with a title column.* --columns {columns}$"):
        read({"a.csv": text})


def test_a_note_that_says_title_is_not_the_header(read):
    assert list(read({"a.csv": f"Title,Weekly export\nid,title,date\n1,One,{T}\n"})) == [Article("1", "One", T)]


@given(st.from_regex(r"x[a-zA-Zé '$;&_=,-]{0,12}", fullmatch=True), st.sampled_from([T, f"{T}000", "2024-01-15 07:42"]))
def test_the_advice_works_whatever_the_column_is_called(obey, name, time):
    assert obey(log(f'"{name}"', time), "looks like a time") == [Interaction("ann", "1", at=T)]


def test_a_row_that_is_not_marked_as_clicked_is_no_click(read, obey):
    log = f"user_id,article_id,at,{{}}\nann,1,{T},{{}}\nbob,1,{T},{{}}\n"
    ann, bob = Interaction("ann", "1", "impression", T), Interaction("bob", "1", at=T)
    assert list(read({"log.csv": log.format("clicked", "", 1)})) == [ann, bob]
    assert obey({"log.csv": log.format("is_click", "", 1)}, "whether the article was clicked") == [ann, bob]
    assert obey({"log.csv": log.format("clicks", 0, 3)}, "a count of clicks") == [bob]


@pytest.mark.parametrize("second", [{"article_id": 2, "timestamp": T + 1}, {"item_id": 2, "at": T + 1}])
def test_a_field_under_a_second_name(obey, second):
    log = [{"user_id": "ann", "article_id": 1, "at": T}, {"user_id": "ann"} | second]
    assert obey({"log.jsonl": log}, "rows with no") == [
        Interaction("ann", "1", at=T),
        Interaction("ann", "2", at=T + 1),
    ]


def test_a_title_that_is_nested_in_some_records(obey):
    posts = [{"id": 1, "title": "A"}, {"id": 2, "title": {"rendered": "B"}}]
    assert [each.title for each in obey({"posts.jsonl": posts}, "title.rendered")] == ["A", "B"]


def test_a_showing_with_no_time_of_a_click(obey):
    log = f"user_id,article_id,shown_at,clicked_at\nann,1,{T},\nbob,1,{T},{T + 9}\n"
    assert obey({"log.csv": log}, "would count as clicks") == [Interaction("bob", "1", at=T + 9)]


def test_a_duration_with_decimals_is_not_a_spreadsheets_time(read):
    log = "user_id,article_id,time\nann,1,45306.5\nbob,1,{}\n"
    assert len(read({"log.csv": log.format(45307.25)})) == 2
    with pytest.raises(TidingsError, match="looks like a duration"):
        read({"log.csv": log.format(31000.2)})


def test_a_stray_cell_does_not_hide_the_clicked_column(read):
    with pytest.raises(TidingsError, match="line 3: in column 'clicked', expected true or false"):
        read({"log.csv": "user_id,article_id,clicked\nann,1,0\nbob,1,#DIV/0!\n"})
