// Tables whose row names stay in view, with their terms explained below them.

// A column has a `name`, a `cell(row, index)`, and perhaps a `detail` to go under the name.
function table(columns, rows, rowHeading) {
  const headings = columns.map(({ name, detail }) => element("th", name, detail && element("small", detail)));
  const lines = rows.map((row, index) =>
    element(
      "tr",
      rowHeading(row),
      columns.map(({ cell }) => cell(row, index)),
    ),
  );
  const scroller = element(
    "div.scroll",
    element("table", element("thead", element("tr", element("td"), headings)), element("tbody", lines)),
  );
  const hint = element("p.small.hint", "Scroll the table sideways for more columns →");
  new ResizeObserver(() => (hint.hidden = scroller.scrollWidth <= scroller.clientWidth + 1)).observe(scroller);
  return [hint, scroller];
}

// A narrow column breaks "lda+kmeans" after the plus.
const rowName = (fill, name) =>
  element(
    "div",
    dot(fill),
    element(
      "span",
      name.split(/(\+)/).map((part) => [part, element("wbr")]),
    ),
  );

// The entry for MAP covers MAP@3 and the like.
function columnMeanings(columns) {
  const terms = columns.map(({ name }) => (name in wording.columns ? name : name.split("@")[0]));
  return [...new Set(terms)].map((term) => [term, wording.columns[term]]);
}

function glossary(title, meanings) {
  const entries = meanings
    .filter(([, meaning]) => meaning)
    .map(([term, meaning]) => [element("dt", term), element("dd", meaning)]);
  return element("details", element("summary", title), element("dl", entries));
}
