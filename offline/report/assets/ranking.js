// How well each model recommends.

const rowColour = (row) => (row.is_baseline ? GREY : modelColour(row.name));
const interval = ({ low, high }, format) => low != null && element("small", `${format(low)} to ${format(high)}`);

function scoreColumn(rows, name, estimateOf, detail) {
  const best = fixed(Math.max(...rows.map((row) => estimateOf(row).mean)));
  const cell = (row) => {
    const estimate = estimateOf(row),
      score = fixed(estimate.mean);
    return element(score === best ? "td.best" : "td", score, interval(estimate, fixed));
  };
  return { name, detail, cell };
}

function leadColumn({ protocol, best_baseline: baseline }) {
  const cell = ({ name, lead }, index) =>
    name === baseline
      ? element("td", element("small", "best baseline"))
      : element(`td.${wording.standings[protocol][index]}`, signed(lead.mean), interval(lead, signed));
  return { name: "lead", detail: "on best baseline", cell };
}

// The main score and the lead come first, since a phone shows two columns at a time.
function rankingColumns(results) {
  const { rows, slice_sizes: sizes } = results;
  const [main, ...others] = Object.keys(rows[0].metrics).map((name) =>
    scoreColumn(rows, name, (row) => row.metrics[name]),
  );
  const slices = Object.keys(sizes).map((name) =>
    scoreColumn(rows, name, (row) => row.slices[name], counted(sizes[name], "read")),
  );
  const ofLists = ["coverage", "diversity"]
    .filter((name) => rows.some((row) => row[name] != null))
    .map((name) => scoreColumn(rows, name, (row) => ({ mean: row[name] })));
  return [{ ...main, detail: "main score" }, leadColumn(results), ...others, ...slices, ...ofLists];
}

function comparison(results) {
  const { rows } = results,
    columns = rankingColumns(results);
  const tooSmall = Object.entries(results.small_slices).map(([name, size]) => `${name} (${counted(size, "read")})`);
  return element(
    "div.card",
    table(columns, rows, (row) => element(row.is_baseline ? "th.baseline" : "th", rowName(rowColour(row), row.name))),
    element("p.small", "Baselines are grey, and each column's best is bold. Small figures are 95% intervals."),
    tooSmall.length > 0 && element("p.small", `Too few to score apart: ${tooSmall.join(", ")}.`),
    glossary("What the columns and rows mean", [
      ...columnMeanings(columns),
      ...rows.map(({ name }) => [name, wording.rows[name]]),
    ]),
  );
}

function hitPlaces({ rows, places, best_baseline: baseline }) {
  const series = rows
    .filter((row) => !row.is_baseline || [baseline, "random"].includes(row.name))
    .map((row) => ({
      name: row.name,
      fill: row.name === baseline ? "currentColor" : rowColour(row),
      line: row.is_baseline ? "dotted" : "solid",
      points: row.hit_shares.map((y, x) => ({
        x,
        y,
        lines: () => [row.name, `${percent(y, 1)} at place ${places[x]}`],
      })),
    }));
  const shares = [0, ...series.flatMap(({ points }) => points.map(({ y }) => y))];
  const up = linearAxis("Share of the opened articles", shares, (share, digits) =>
    percent(share, Math.max(digits - 2, 0)),
  );
  return element(
    "div.card",
    element("h3", "Where in the list were the articles that readers opened?"),
    legend(series),
    chart(namesAxis("Place in the list, from the top", places), up, series),
  );
}

function protocolSection(results) {
  const { protocol, description, requests, readers } = results;
  const size = `${counted(requests, "request")} from ${counted(readers, "reader")}`;
  const introduction = `${description} This is the ${protocol} protocol: ${size}.`;
  return section(protocol, wording.protocols[protocol].title, introduction, comparison(results), hitPlaces(results));
}
