import { button, confirmed, insist } from "./actions.js";
import { get, inPath } from "./api.js";
import { intervals } from "./charts.js";
import { card, h, link, sync, tag, view } from "./dom.js";
import { experimentForm, variantInWords } from "./experiment-form.js";
import { date, number, percent, quoted } from "./format.js";
import { site } from "./site.js";
import { figure, fixedTable } from "./tables.js";

const HEADINGS = ["Variant", ...["Share", "Readers", "Shown", "Clicks", "Clicks per reader", "Click rate"].map(figure)];

export function experiments() {
  const list = h("div.stack", { "data-empty": "There has been no experiment yet." });
  const starting = experimentForm();
  const cards = new Map(); // each keeps its buttons, and so their focus, while its figures change
  async function refresh() {
    const [{ experiments }, { placements }] = await Promise.all([get("experiments"), get("placements")]);
    const running = experiments.filter(({ stopped_at }) => !stopped_at);
    const ordered = [...running, ...experiments.filter(({ stopped_at }) => stopped_at)];
    sync(
      list,
      ordered.map(({ variants, verdict, ...settled }) => settled),
      (settled) => cards.set(settled.name, experimentCard(settled)).get(settled.name).node,
    );
    for (const each of ordered) cards.get(each.name).show(each);
    const free = placements
      .map(({ name }) => name)
      .filter((name) => !running.some(({ placement }) => placement === name));
    starting.offer(
      free,
      experiments.map(({ name }) => name),
    );
  }
  const hint = "A placement's readers are split among variants. The first is the control, which the others must beat.";
  return { refresh, nodes: [list, card("New experiment", hint, starting.node)] };
}

function experimentCard({ name, placement, started_at, stopped_at, adopted, plan }) {
  const outcome = view(({ variants, verdict }) => outcomeOf(plan, variants, verdict));
  let winner;
  const stop = (adopt) => async () => {
    const caveat =
      adopt && adopt !== winner ? ` ${winner ? `The winner is ${quoted(winner)}.` : "There is no winner yet."}` : "";
    const effect = adopt
      ? `Every reader of ${placement} gets ${quoted(adopt)}.`
      : `Every reader gets ${placement} as it is set.`;
    const question = adopt ? `Stop ${name}, and adopt ${quoted(adopt)}?` : `Stop ${name}?`;
    if (
      !(await confirmed(
        question,
        `${effect}${caveat} The figures are kept, but it cannot go on afterwards.`,
        adopt ? "Adopt" : "Stop",
        "primary",
      ))
    )
      return;
    await insist("POST", `experiments/${inPath(name)}/stop`, { adopt });
    return `Stopped ${name}. ${effect}`;
  };
  const adopters = new Map(
    plan.variants
      .filter(({ ranker }) => ranker !== "external")
      .map((each) => [each.name, button(`Adopt ${quoted(each.name)}…`, stop(each.name))]),
  );
  const period = stopped_at ? `from ${date(started_at)} to ${date(stopped_at)}` : `since ${date(started_at)}`;
  const node = card(
    [name, " ", stopped_at ? tag("stopped") : tag("running", "strong"), " ", site.notice && tag("simulated")],
    ["On ", link("placements", placement), `, ${period}. `, adopted && `${quoted(adopted)} was adopted.`],
    outcome.node,
    !stopped_at && h("div.buttons", {}, [...adopters.values()], button("Stop…", stop(null))),
  );
  function show({ variants, verdict }) {
    winner = verdict.winner;
    for (const [variant, adopter] of adopters) adopter.classList.toggle("primary", variant === winner);
    outcome.show({ variants, verdict });
  }
  return { node, show };
}

function outcomeOf(plan, variants, { winner, sentence, split_as_planned }) {
  const rows = variants.map((each, place) => [
    [
      h("strong", { dir: "auto" }, each.name),
      [" ", place === 0 && tag("control"), " ", each.name === winner && tag("winner", "good")],
      h("p.quiet", {}, variantInWords(plan.variants[place])),
    ],
    `${number(100 * each.share)}%`,
    ...[each.readers, each.impressions, each.clicks].map(number),
    each.clicks_per_reader?.toFixed(2) ?? "–",
    percent(each.click_rate),
  ]);
  function chart(title, measure) {
    const lifts = variants.filter((each) => each[measure]).map((each) => ({ name: each.name, lift: each[measure] }));
    return (
      lifts.length > 0 && h("div", {}, h("h3", {}, `${title}, against ${quoted(variants[0].name)}`), intervals(lifts))
    );
  }
  return [
    h("p", { class: `verdict large ${winner ? "good" : split_as_planned ? "" : "bad"}` }, sentence),
    split_as_planned &&
      h("div.columns.halves", {}, chart("Clicks per reader", "lift"), chart("Click rate", "click_rate_lift")),
    fixedTable(HEADINGS, rows),
  ];
}
