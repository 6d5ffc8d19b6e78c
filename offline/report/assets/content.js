// What each model makes of the articles.

const hasLabels = report.labels.some(Boolean);
const groupName = (group) => group.keywords.slice(0, 4).join(", ") || `number ${group.number}`;

function clusteringSection() {
  const agrees = report.models.some((model) => model.cluster_agreement);
  const headings = ["", "encoder", "topics", "clusters", "noise", "silhouette", "Calinski-Harabasz"];
  const agreement = (of, names) => names.map((name) => [name, element("small", `${of} and labels`)]);
  if (agrees) headings.push(...agreement("clusters", ["NMI", "ARI", "purity"]), ...agreement("topics", ["NMI"]));
  const rows = report.models.map(({ name, encoder, topics, scores, cluster_agreement: own, topic_agreement: byTopic }) => {
    const cells = [encoder, topics.length, scores.clusters, percent(scores.noise), fixed(scores.silhouette), fixed(scores.calinski_harabasz, 1)];
    if (agrees) cells.push(...[own.nmi, own.ari, own.purity, byTopic?.nmi].map((value) => fixed(value)));
    return element("tr", element("th", dot(modelColour(name)), name), cells.map((cell) => element("td", cell)));
  });
  return section(
    "clustering", "Clustering",
    `Measured on ${count(report.sampled_articles)} articles, each model in its own space.`,
    element("div.card", table(headings, rows), element("p",
      "Silhouette and Calinski-Harabasz leave noise out, and higher means tidier. " +
      (agrees ? "NMI and ARI are near 0 for chance and 1 for the original labels themselves; purity is the share of articles with their cluster's commonest label." : ""))),
    report.tables.map(modelsAgainstQuality),
    report.tuning && trialsAgainstQuality(report.tuning),
  );
}

// The legend's entries, and the one to which each article of the map belongs.
function colouring(model, byLabel) {
  const keys = byLabel ? report.labels : model.map.clusters;
  const sizes = new Map();
  report.labels.filter(Boolean).forEach((label) => sizes.set(label, (sizes.get(label) ?? 0) + 1));
  const named = byLabel
    ? [...sizes.keys()].sort((a, b) => sizes.get(b) - sizes.get(a)).map((label) => [label, label])
    : model.clusters.map((cluster) => [cluster.number, groupName(cluster)]);
  const entries = new Map(named.map(([key, name], index) => [key, { name, fill: colour(index) }]));
  const rest = { name: byLabel ? "no label" : "noise", fill: GREY };
  const owners = keys.map((key) => entries.get(key) ?? rest);
  return { entries: [...(owners.includes(rest) ? [rest] : []), ...entries.values()], owners };
}

function drawMap(node, key, { model, dimensions, byLabel }) {
  const { entries, owners } = colouring(model, byLabel);
  const clusters = colouring(model, false).owners;
  const places = dimensions === 2 ? model.map.plane : model.map.space;
  const [x, y, z] = [0, 1, 2].map((dimension) => places.map((place) => place[dimension]));
  const fills = (only) => owners.map((owner) => (!only || owner === only ? owner.fill : "#e9ebef"));
  const marker = { color: fills(null), size: dimensions === 2 ? 6.5 : 3, opacity: 0.85 };
  const wall = { title: { text: "" }, showticklabels: false, showspikes: false, zeroline: false, gridcolor: "#e2e5ea" };
  draw(
    node,
    [dimensions === 2 ? { x, y, mode: "markers", marker } : { type: "scatter3d", x, y, z, mode: "markers", marker }],
    dimensions === 2
      ? { xaxis: { visible: false }, yaxis: { visible: false } }
      : { scene: { xaxis: wall, yaxis: wall, zaxis: wall, aspectmode: "cube", camera: { eye: { x: 1.15, y: 1.15, z: 0.6 } } } },
    (_, index) => [report.headlines[index], `Cluster: ${clusters[index].name}`, ...(report.labels[index] ? [`Label: ${report.labels[index]}`] : [])],
    { modeBarButtons: [dimensions === 2 ? ["zoom2d", "pan2d", "resetScale2d"] : ["resetCameraDefault3d"]] },
  );
  let picked = null;
  const buttons = entries.map((entry) => {
    const button = Object.assign(element("button", dot(entry.fill), entry.name), { title: entry.name });
    button.addEventListener("click", () => {
      picked = picked === entry ? null : entry;
      buttons.forEach((other, index) => other.setAttribute("aria-pressed", entries[index] === picked));
      Plotly.restyle(node, { "marker.color": [fills(picked)] });
    });
    return button;
  });
  key.replaceChildren(...buttons);
}

function mapSection() {
  const view = { model: report.models[0], dimensions: 2, byLabel: false };
  const node = element("div.chart"), key = element("div.legend");
  const show = (change) => drawMap(node, key, Object.assign(view, change));
  queueMicrotask(show);
  return section(
    "map", "Map of the articles",
    `${count(report.headlines.length)} articles, laid out so that similar ones lie close; long distances mean little. ` +
      "Point at one to read its headline, or pick an entry of the legend to see it alone.",
    element(
      "div.controls",
      modelChoice((model) => show({ model })),
      choice(["2-D", "3-D"], (index) => show({ dimensions: 2 + index })),
      hasLabels && choice(["By cluster", "By original label"], (index) => show({ byLabel: index === 1 })),
    ),
    element("div.card.atlas", node, key),
  );
}

function groupCard(group, fill) {
  const label = group.label ? ` · ${percent(group.label_share)} labelled ${group.label}` : "";
  const headline = (text) => element("li", Object.assign(element("span", text), { title: text }));
  return element(
    "div.card.group",
    element("h3", fill && dot(fill), group.keywords.join(", ") || "No keywords"),
    element("p", `No. ${group.number} · ${percent(group.share, 1)} of the articles${label}`),
    element("ul", group.headlines.map(headline)),
  );
}

function groupsSection() {
  const view = { model: report.models[0], kind: "clusters" }, cards = element("div.columns");
  const show = (change) => {
    const { model, kind } = Object.assign(view, change);
    cards.replaceChildren(...model[kind].map((group, index) => groupCard(group, kind === "clusters" && colour(index))));
  };
  show();
  return section(
    "groups", "Clusters and topics",
    "Largest first, each with the words that set it apart and its most typical headlines.",
    element(
      "div.controls",
      modelChoice((model) => show({ model })),
      choice(["Clusters", "Topics"], (index) => show({ kind: ["clusters", "topics"][index] })),
    ),
    cards,
  );
}

function modelChoice(choose) {
  return choice(report.models.map((model) => model.name), (index) => choose(report.models[index]));
}
