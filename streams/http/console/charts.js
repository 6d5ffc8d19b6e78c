// Charts are boxes laid out by CSS, so their text keeps its size on a phone.

import { fill, h, setText } from "./dom.js";
import { change } from "./format.js";

const MOST_LABELS = 12;

/** Figures with their captions, as pairs. */
export const figures = (pairs) =>
  h(
    "dl.figures",
    {},
    pairs.map(([caption, value]) => h("div", {}, h("dt", {}, caption), h("dd", {}, value))),
  );

/**
 * A column for each point `{label, short, value, detail, partial}`. Pointing, touching or the arrow keys read one out.
 */
export function columns(title, format, initial = -1) {
  const [readout, plot, scale, labels] = [
    h("p.hint", { "aria-live": "polite" }),
    h("div.plot"),
    h("div.scale"),
    h("div.labels"),
  ];
  let [points, chosen, drawn] = [[], undefined, undefined];

  function choose(place) {
    chosen = Math.max(0, Math.min(points.length - 1, place));
    readOut();
  }
  function readOut() {
    const point = points[chosen] ?? points.at(initial);
    for (const [place, column] of [...plot.children].entries())
      column.classList.toggle("chosen", points[place] === point);
    setText(
      readout,
      point ? [`${point.label}: ${format(point.value)}`, point.detail].filter(Boolean).join(" · ") : "Nothing yet.",
    );
  }
  function onpointermove({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * points.length));
  }
  function onkeydown({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) choose((chosen ?? points.indexOf(points.at(initial))) + step);
  }
  function show(latest) {
    if (drawn === (drawn = JSON.stringify(latest))) return;
    if (latest.length !== points.length) chosen = undefined;
    points = latest;
    const top = roundTop(Math.max(0, ...points.map(({ value }) => value ?? 0)));
    fill(
      plot,
      points.map(({ value, partial }) => h(partial ? "div.partial" : "div", { "--height": (value ?? 0) / top })),
    );
    fill(
      scale,
      [top, top / 2, 0].map((value) => h("span", {}, format(value))),
    );
    const eachFits = points.length <= MOST_LABELS && points.every(({ short }) => short);
    labels.classList.toggle("each", eachFits);
    fill(
      labels,
      eachFits
        ? points.map(({ short }) => h("span", {}, short))
        : [points[0], points.at(-1)].map(({ label }) => h("span", {}, label)),
    );
    readOut();
  }

  const listeners = { onpointermove, onpointerdown: onpointermove, onkeydown };
  const chart = h(
    "div.chart",
    { tabindex: 0, role: "group", "aria-label": `${title}. Use the arrow keys.`, ...listeners },
    scale,
    plot,
    labels,
  );
  return { node: h("section.card", {}, h("h2", {}, title), readout, chart), show };
}

/** A round number, whose half is round too, that is no less than this. */
function roundTop(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}

/** Each `{name, lift}` as a dot inside its interval, on one scale around no change. An open end fades out. */
export function intervals(rows) {
  const ends = rows.flatMap(({ lift }) => [lift.low, lift.high ?? 0, lift.estimate ?? 0]);
  const [least, most] = [Math.min(-0.1, ...ends), Math.max(0.1, ...ends)];
  const at = (value) => 0.04 + (0.92 * (value - least)) / (most - least);
  function line({ name, lift: { estimate, low, high } }) {
    const tone = low > 0 ? "good" : high !== null && high < 0 ? "bad" : "open";
    const place = { "--from": at(low), "--to": high === null ? 1 : at(high), "--at": at(estimate ?? low) };
    const range = high === null ? `at least ${change(low)}` : `${change(low)} to ${change(high)}`;
    return [
      h(
        "p",
        {},
        h("span", { dir: "auto" }, name),
        h("span", {}, h("strong", {}, estimate !== null && change(estimate)), ` (${range})`),
      ),
      h(`div.track.${tone}`, { ...place, "aria-hidden": "true" }, h(high === null ? "i.endless" : "i"), h("b")),
    ];
  }
  return h("div.intervals", { "--zero": at(0) }, rows.map(line), h("small", {}, h("span", {}, "no change")));
}
