// The page below its first screen, top to bottom.

const tables = Object.keys(wording.protocols).flatMap((name) =>
  report.tables.filter(({ protocol }) => protocol === name),
);
const aboutContent = report.models.length ? [clusteringSection, mapSection, groupsSection] : [];
const sections = [...tables.map(protocolSection), ...aboutContent.map((build) => build())];
const link = (part) => Object.assign(element("a", part.firstChild.textContent), { href: `#${part.id}` });

document.querySelector("header").after(element("nav", element("div", sections.map(link))), element("main", sections));

// Nothing can be unfolded on paper.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
