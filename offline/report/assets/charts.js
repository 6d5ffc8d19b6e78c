// Lines and points between two axes. An axis has a `title`, its ends `low` and `high`, and `ticks` of [value, label].

const LETTER = 7.5; // pixels: no narrower than a digit of a label

function linearAxis(title, values, label = fixed) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max(most - least, 0.004) / 4,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(least / step),
    last = Math.max(Math.ceil(most / step), first + 1);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const marks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { title, low: marks[0], high: marks.at(-1), ticks: marks.map((value) => [value, label(value, digits)]) };
}

// For values that are given as their logarithms.
function powersAxis(title, logarithms) {
  const low = Math.floor(Math.min(...logarithms)),
    high = Math.floor(Math.max(...logarithms)) + 1;
  const powers = Array.from({ length: high - low + 1 }, (_, index) => low + index);
  return { title, low, high, ticks: powers.map((power) => [power, (10 ** power).toLocaleString("en")]) };
}

const namesAxis = (title, names) => ({ title, low: 0, high: names.length - 1, ticks: [...names.entries()] });
const labelWidth = ({ ticks }) => LETTER * Math.max(...ticks.map(([, label]) => label.length));

// A series has a `fill` and `points` of {x, y, lines}. One that has a `line`, "solid" or "dotted", is joined up.
function chart(across, up, series) {
  return new Drawing(`${up.title}, by ${across.title}`, (width, height) => {
    const left = Math.max(labelWidth(up) + 18, labelWidth(across) / 2),
      right = width - Math.max(labelWidth(across) / 2, 10);
    const top = 34,
      bottom = height - 46;
    const scale =
      ({ low, high }, from, to) =>
      (value) =>
        from + ((to - from) * (value - low)) / (high - low);
    const toX = scale(across, left, right),
      toY = scale(up, bottom, top);
    const text = (x, y, anchor, content) => shape("text", { x, y, "text-anchor": anchor }, content);
    const every = Math.ceil(((labelWidth(across) + 10) * (across.ticks.length - 1)) / (right - left));
    const placed = series.map((each) => ({
      ...each,
      points: each.points.map((point) => ({ ...point, x: toX(point.x), y: toY(point.y) })),
    }));
    const shapes = [
      text(0, 16, "start", up.title),
      text((left + right) / 2, height - 5, "middle", across.title),
      up.ticks.map(([value, label]) => [
        shape("line", { class: "grid", x1: left, x2: right, y1: toY(value), y2: toY(value) }),
        text(left - 12, toY(value) + 4, "end", label),
      ]),
      across.ticks.map(
        ([value, label], index) => index % every === 0 && text(toX(value), bottom + 21, "middle", label),
      ),
      placed.map(seriesShapes),
    ];
    return { shapes, points: placed.flatMap((each) => each.points) };
  }).node;
}

function seriesShapes({ fill, line, points }) {
  return [
    line && shape("polyline", { class: line, stroke: fill, points: points.map(({ x, y }) => `${x},${y}`).join(" ") }),
    points.map(({ x, y }) => shape("circle", { class: "point", cx: x, cy: y, r: line ? 2.5 : 7, fill })),
  ];
}

const legend = (series) =>
  element(
    "div.legend",
    series.map(({ fill, name }) => element("span", dot(fill), name)),
  );
