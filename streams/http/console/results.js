// What readers did with the lists that they were shown. Days are the site's, whatever the browser's zone.

import { button } from "./actions.js";
import { get, request, withQuery } from "./api.js";
import { columns, figures } from "./charts.js";
import { card, h, link, save, view } from "./dom.js";
import { choice, field, named, select, setOptions } from "./fields.js";
import { count, dayName, duration, hours, number, percent, sum } from "./format.js";
import { refreshNow } from "./polling.js";
import { addDays, site } from "./site.js";
import { figure, table } from "./tables.js";

const SPANS = [
  ["1", "Today"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["400", "400 days"],
];
const SHOWN_STORIES = 10;
const COUNTS = [figure("Shown"), figure("Clicks"), figure("Click rate")];

const counts = ({ impressions, clicks }) => [number(impressions), number(clicks), percent(clicks / impressions)];

export function results(name) {
  const span = choice("Period", SPANS, "7");
  const placement = select([["", "All lists"], ...named(name ? [name] : [])], name);
  const totals = view(totalsOf);
  const [clicks, rates, positions] = [
    columns("Clicks by day", number),
    columns("Click rate by day", percent),
    columns("Click rate by position", percent, 0),
  ];
  const stories = table(["Story", figure("Age when shown"), ...COUNTS], "None yet.", (each) => [
    link("stories", each.article_id, each.title ?? each.article_id),
    hours(each.age_hours),
    ...counts(each),
  ]);
  const boxes = table(["Placement", "Variant", "Model", figure("Lists"), ...COUNTS], "None yet.", (each) => [
    each.placement ?? "Plain list",
    each.variant ? `${each.variant} (${each.experiment})` : "–",
    h("code", {}, each.model),
    number(each.lists),
    ...counts(each),
  ]);
  const daily = table(
    ["Day", figure("Readers"), ...COUNTS, figure("Median story age"), figure("New stories shown")],
    "None yet.",
    (each) => [
      dayName(each.day),
      number(each.readers),
      ...counts(each),
      hours(each.median_age_hours),
      percent(each.new_articles_shown),
    ],
  );
  const nothing = h(
    "p.warning",
    { hidden: true },
    "Nothing was counted in this period. Results come from the impressions and clicks that your site sends with a list's request_id.",
  );

  let shown = {};
  const query = () => ({ placement: placement.value, since: addDays(site.today, 1 - span.value()) });

  async function refresh() {
    const asked = query();
    // A long period costs the server more, and changes less: it is kept for a second for each of its days.
    if (shown.query === JSON.stringify(asked) && performance.now() - shown.at < span.value() * 1000) return;
    const [{ today, total, days }, { placements }] = await Promise.all([get("report", asked), get("placements")]);
    const names = [
      ...placements.map((each) => each.name),
      ...days.flatMap(({ rows }) => rows.map((row) => row.placement)),
      placement.value,
    ];
    setOptions(placement, [["", "All lists"], ...named([...new Set(names.filter(Boolean))].sort())]);
    shown = { query: JSON.stringify(asked), at: performance.now() };
    nothing.hidden = days.length > 0;
    totals.show({ ...total, readers: days.length ? sum(days.map((day) => day.readers)) / days.length : 0 });
    const calendar = everyDay(asked.since, today, days);
    clicks.show(
      calendar.map((day) => ({ ...day, value: day.clicks ?? 0, detail: day.readers && count(day.readers, "reader") })),
    );
    rates.show(
      calendar.map((day) => ({
        ...day,
        value: day.click_rate,
        detail: day.impressions && `of ${number(day.impressions)} shown`,
      })),
    );
    positions.show(added(days, "positions", (each) => each.position).map(positionPoint));
    stories.show(mostShown(added(days, "stories", (each) => each.article_id)).slice(0, SHOWN_STORIES));
    boxes.show(
      mostShown(
        added(days, "rows", (each) => JSON.stringify([each.placement, each.experiment, each.variant, each.model])),
      ),
    );
    daily.show(days.toReversed().map(brief));
  }

  async function download() {
    save("tidings-results.csv", await (await request("GET", withQuery("v1/report.csv", query()))).blob());
    return "Saved tidings-results.csv.";
  }

  return {
    refresh,
    nodes: [
      h(
        "div.toolbar",
        { onchange: refreshNow },
        span.node,
        field("Placement", placement),
        button("Download CSV", download),
      ),
      nothing,
      h("section.card", {}, totals.node),
      h("div.columns.thirds", {}, clicks.node, rates.node, positions.node),
      card("By placement, variant and model", "", boxes.node),
      card("Most shown stories", "Each day adds its top ten, so a story's other days are not counted.", stories.node),
      card("By day", "", daily.node),
    ],
  };
}

const totalsOf = ({ readers, lists, impressions, clicks, click_rate, reading_seconds }) =>
  figures([
    ["Readers a day", number(Math.round(readers))],
    ["Lists", number(lists)],
    ["Stories shown", number(impressions)],
    ["Clicks", number(clicks)],
    ["Click rate", percent(click_rate)],
    [
      "Reading time",
      reading_seconds >= 86_400
        ? `${number(reading_seconds / 3600)} h`
        : reading_seconds
          ? duration(reading_seconds)
          : "–",
    ],
  ]);

const brief = ({ rows, positions, stories, ...figures }) => figures;

const mostShown = (rows) => rows.toSorted((a, b) => b.impressions - a.impressions);

/** With those on which nothing was counted. */
function everyDay(since, today, days) {
  const [counted, calendar] = [new Map(days.map((each) => [each.day, brief(each)])), []];
  for (let day = since; day <= today; day = addDays(day, 1)) {
    const label = day === today ? `Today, ${dayName(day)}` : dayName(day);
    calendar.push({ ...counted.get(day), label, short: dayName(day).slice(0, 3), partial: day === today });
  }
  return calendar;
}

/** The days' `part`s, with the counts of those that have one key added up. */
function added(days, part, keyOf) {
  return [
    ...Map.groupBy(
      days.flatMap((day) => day[part]),
      keyOf,
    ).values(),
  ].map((alike) => {
    const total = (name) => sum(alike.map((each) => each[name] ?? 0));
    const age_hours = sum(alike.map((each) => (each.age_hours ?? NaN) * each.impressions)) / total("impressions");
    return {
      ...brief(alike.at(-1)),
      age_hours,
      lists: total("lists"),
      impressions: total("impressions"),
      clicks: total("clicks"),
    };
  });
}

const positionPoint = ({ position, impressions, clicks }) => ({
  label: `Position ${position}`,
  short: String(position),
  value: impressions ? clicks / impressions : null,
  detail: `of ${number(impressions)} shown`,
});
