// The page, top to bottom.

const aboutContent = report.models.length ? [clusteringSection, mapSection, groupsSection] : [];
const sections = [...report.tables.map(protocolSection), ...aboutContent.map((build) => build())];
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
