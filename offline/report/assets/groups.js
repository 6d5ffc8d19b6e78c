// A card for each cluster or topic.

function groupCard(group, noun, fill) {
  const { number, share, keywords, headlines, label, labelled, label_share: labelShare } = group;
  const name = `${noun} ${number}`;
  return element(
    "div.card.group",
    element("h3", fill && dot(fill), keywords.join(", ") || name),
    element("p.small", `${name} · ${share < 0.001 ? "under 0.1%" : percent(share, 1)} of the articles`),
    label &&
      element(
        "p.small",
        "Top section: ",
        element("bdi", label),
        `, ${percent(labelShare)} of ${labelled.toLocaleString("en")} that have one`,
      ),
    element(
      "ul",
      headlines.map((headline) => element("li", headline)),
    ),
  );
}

function groupsSection() {
  const view = { model: firstModel, ofTopics: false },
    caption = element("p.small"),
    cards = element("div.columns");
  const show = (change) => {
    const { model, ofTopics } = Object.assign(view, change);
    const [noun, groups, all] = ofTopics
      ? ["Topic", model.topics, model.topic_count]
      : ["Cluster", model.clusters, model.scores.clusters];
    caption.replaceChildren(
      ...present([
        provenance([model]),
        all === 0 && " It has no topics.",
        all > groups.length &&
          ` Not shown: ${counted(all - groups.length, noun.toLowerCase())} with none of these articles.`,
      ]),
    );
    cards.replaceChildren(...groups.map((group, index) => groupCard(group, noun, !ofTopics && colour(index))));
  };
  show({});
  return section(
    "groups",
    "Clusters and topics",
    "Largest first, each with the words that set it apart and its most typical headlines.",
    element(
      "div.controls",
      modelChoice((model) => show({ model })),
      report.models.some((model) => model.topic_count) &&
        choice(["Clusters", "Topics"], (index) => show({ ofTopics: index === 1 })),
    ),
    caption,
    cards,
  );
}
