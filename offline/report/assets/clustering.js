// How tidy each model's clusters are, and whether that goes with better recommendations.

const plainColumn = (name, of) => ({ name, cell: (model) => element("td", of(model)) });

function agreementColumn(name, source, score) {
  const cell = (model) => {
    const chance = model[source]?.[`shuffled_${score}`];
    return element("td", fixed(model[source]?.[score]), chance != null && element("small", `chance ${fixed(chance)}`));
  };
  return report.models.some((model) => model[source]) && { name, detail: "with sections", cell };
}

function clusteringSection() {
  const columns = present([
    plainColumn("clusters", ({ scores }) => scores.clusters),
    plainColumn("noise", ({ scores }) => percent(scores.noise)),
    agreementColumn("NMI", "cluster_agreement", "nmi"),
    agreementColumn("purity", "cluster_agreement", "purity"),
    agreementColumn("ARI", "cluster_agreement", "ari"),
    plainColumn("silhouette", ({ scores }) => fixed(scores.silhouette)),
    plainColumn("Calinski-Harabasz", ({ scores }) => fixed(scores.calinski_harabasz, 1)),
    plainColumn("topics", (model) => model.topic_count),
    agreementColumn("topic NMI", "topic_agreement", "nmi"),
  ]);
  const heading = ({ name, encoder }) =>
    element("th", rowName(modelColour(name), name), element("small", `${encoder} encoder`));
  return section(
    "clustering",
    "Clustering",
    `Each model groups similar articles into clusters. Measured on ${counted(report.sampled_articles, "article")}.`,
    element(
      "div.card",
      table(columns, report.models, heading),
      report.models.some((model) => model.cluster_agreement) &&
        element(
          "p.small",
          "Scores with sections count only the articles that have one, and take noise as one more cluster. " +
            "Chance is the score with the sections shuffled.",
        ),
      [...new Set(report.models.map(({ protocol }) => protocol))].map((protocol) =>
        element("p.small", provenance(report.models.filter((model) => model.protocol === protocol))),
      ),
      glossary("What the columns mean", columnMeanings(columns)),
    ),
    report.tables.map(modelsAgainstQuality),
    report.tuning && trialsAgainstQuality(report.tuning),
  );
}

// Each entry has `scores`, a `quality`, a `fill`, a `name` for the legend and perhaps a `detail` for its tooltip.
function scoresAgainstQuality(title, metric, all) {
  const plot = (score, label, axis, place) => {
    const entries = all.filter(({ scores }) => Number.isFinite(place(scores?.[score] ?? NaN)));
    const series = entries.map(({ name, detail, fill, quality, scores }) => {
      const lines = () => [
        name,
        detail,
        `${counted(scores.clusters, "cluster")}, ${percent(scores.noise)} noise`,
        `${metric} ${fixed(quality)}, ${label} ${fixed(scores[score])}`,
      ];
      return { fill, points: [{ x: place(scores[score]), y: quality, lines }] };
    });
    const along = (side) => series.map(({ points }) => points[0][side]);
    return entries.length > 1 && chart(axis(label, along("x")), linearAxis(metric, along("y")), series);
  };
  const plots = present([
    plot("silhouette", "Silhouette", linearAxis, Number),
    plot("calinski_harabasz", "Calinski-Harabasz", powersAxis, Math.log10),
  ]);
  const named = new Map(all.filter(({ scores }) => scores?.silhouette != null).map((entry) => [entry.name, entry]));
  return (
    plots.length > 0 &&
    element("div.card", element("h3", title), legend([...named.values()]), element("div.columns", plots))
  );
}

function modelsAgainstQuality({ protocol, headline, rows }) {
  const entries = report.models
    .filter((model) => model.protocol === protocol)
    .map(({ name, scores }) => ({
      name,
      scores,
      fill: modelColour(name),
      quality: rows.find((row) => row.name === name).metrics[headline].mean,
    }));
  return scoresAgainstQuality(
    `Do tidier clusters score higher under “${wording.protocols[protocol].title}”?`,
    headline,
    entries,
  );
}

function trialsAgainstQuality({ trials, metric, requests }) {
  const pair = ({ settings }) => `${settings.encoder}+${settings.clusterer}`;
  const names = [...new Set([...modelNames, ...trials.map(pair)])];
  const entries = trials.map((trial) => ({
    ...trial,
    name: pair(trial),
    fill: colour(names.indexOf(pair(trial))),
    detail: counted(trial.settings.topic_count, "topic"),
  }));
  const title = `${counted(trials.length, "tuning trial")}, on ${counted(requests, "validation request")}`;
  return scoresAgainstQuality(title, metric, entries);
}
