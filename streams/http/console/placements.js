import { get, inPath, unlessMissing } from "./api.js";
import { card, fill, h, link, tag } from "./dom.js";
import { capital, duration, number, quoted } from "./format.js";
import { placementForm, RANKERS } from "./placement-form.js";
import { preview } from "./preview.js";
import { inWords } from "./selectors.js";
import { figure, table } from "./tables.js";

const NEW = "+"; // no placement can have this name

export const placements = (name) => (name ? editor(name) : listing());

function listing() {
  const empty = "There are none yet. Make one for each box on your site, such as the front page's or “read next”.";
  const all = table(["Name", "Holds", "Order", figure("Length"), figure("Stories to choose from")], empty, (each) => [
    [
      link("placements", each.name),
      " ",
      each.stream && tag("streamed"),
      " ",
      each.experiment && tag("experiment", "strong"),
    ],
    [summary(each), each.warning && h("p.failed", {}, capital(each.warning))],
    RANKERS[each.ranker],
    each.n ?? "Default",
    number(each.matches),
  ]);
  async function refresh() {
    const [{ placements }, running] = await Promise.all([get("placements"), runningExperiments()]);
    all.show(placements.map((each) => ({ ...each, experiment: running.get(each.name) })));
  }
  const adder = h("div.buttons", {}, h("a.button.primary", { href: `#placements/${NEW}` }, "New placement"));
  return {
    refresh,
    nodes: [card("Your site's boxes", "A placement says what kind of list a box holds.", all.node, adder)],
  };
}

function summary({ where, max_age, limits }) {
  const quotas = limits.map(({ by, where, min, max }) => {
    const bounds = [min && `at least ${min}`, max >= 0 && `at most ${max}`].filter(Boolean).join(" and ");
    return [bounds, by && `per ${by}`, where && `where ${inWords(where)}`].filter(Boolean).join(" ");
  });
  return capital([inWords(where), max_age && `up to ${duration(max_age)} old`, ...quotas].filter(Boolean).join("; "));
}

async function runningExperiments() {
  const { experiments } = await get("experiments");
  return new Map(experiments.filter(({ stopped_at }) => !stopped_at).map(({ placement, name }) => [placement, name]));
}

function editor(name) {
  const node = h("div.columns.halves");
  let editing, previewing;
  async function load() {
    const [saved, vocabulary, running] = await Promise.all([
      name === NEW ? {} : get(`placements/${inPath(name)}`).catch(unlessMissing),
      get("vocabulary"),
      runningExperiments(),
    ]);
    if (!saved) return fill(node, card(`No placement is named ${quoted(name)}`, "It may have been deleted."));
    editing = placementForm(saved, vocabulary, () => (editing = undefined));
    previewing = preview(editing.draft, saved.name, vocabulary);
    editing.node.addEventListener("input", previewing.soon);
    const caveat =
      running.has(name) &&
      h(
        "p.warning",
        {},
        `The experiment ${running.get(name)} runs here. A change applies to its variants too, and blurs its result.`,
      );
    fill(node, card(saved.name ?? "New placement", "", caveat, editing.node), previewing.node);
  }
  async function refresh() {
    if (!editing) await load();
    await previewing?.refresh();
  }
  const back = h("a.link", { href: "#placements" }, "← All placements");
  return { refresh, hasUnsaved: () => editing?.hasUnsaved(), nodes: [back, node] };
}
