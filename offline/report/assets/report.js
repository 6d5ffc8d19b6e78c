// The page, top to bottom.

const sections = [...report.tables.map(protocolSection), clusteringSection(), mapSection(), groupsSection()];
const link = (part) => Object.assign(element("a", part.firstChild.textContent), { href: `#${part.id}` });

document.body.prepend(
  element(
    "header",
    element("h1", "Tidings evaluation"),
    element("p", report.source),
    element("div.columns", report.tables.map(verdict)),
    report.notes.map((note) => element("p.note", note)),
  ),
  element("nav", element("div", sections.map(link))),
  element("main", sections),
);
