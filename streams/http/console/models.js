import { button, confirmed, insist } from "./actions.js";
import { get, inPath, post } from "./api.js";
import { card, h, tag, view } from "./dom.js";
import { capital, count, date, number, percent } from "./format.js";
import { figure, table } from "./tables.js";

const TRAINER = {
  training: "A trainer is training now.",
  waiting: "A trainer is running, and waits until a training is due.",
  absent: "No trainer is running, so no new model will come. Start one with “tidings trainer”.",
};
const SWITCH = "The model in service goes on until a worker has embedded every story with the other.";

export function models() {
  const state = view(stateOf);
  const published = table(
    ["Model", "Published", "Made of", figure("Size"), figure("Click rate"), ""],
    "There is no model yet, so lists hold what is fresh and popular.",
    modelCells,
  );
  const decisions = table(["Decision", "When", "Reason", figure("nDCG@10")], "None yet.", (decision) => [
    decisionInWords(decision),
    h("time", {}, date(decision.at)),
    capital(decision.reason),
    decision.scores ? `${decision.scores.candidate.toFixed(3)} against ${decision.scores.active.toFixed(3)}` : "–",
  ]);
  async function refresh() {
    const { models, wanted, rollback, trainer, ...answer } = await get("models");
    state.show({ wanted, rollback, trainer, isSwitching: models.some(({ id, serving }) => id === wanted && !serving) });
    published.show(models.map((each) => ({ ...each, isWanted: each.id === wanted })));
    decisions.show(answer.decisions);
  }
  const hint = "A click rate covers the last few days and all placements. Only an experiment compares like with like.";
  return {
    refresh,
    nodes: [
      card("Training", "", state.node),
      card("Published models", hint, published.node),
      card("Decisions", "", decisions.node),
    ],
  };
}

function stateOf({ wanted, rollback, trainer, isSwitching }) {
  async function rollBack() {
    if (
      !(await confirmed(
        `Roll back to ${rollback}?`,
        `${SWITCH} Trainers then pause, so that they do not undo it.`,
        "Roll back",
      ))
    )
      return;
    await post("models/rollback", { leaving: wanted });
    return `Rolling back from ${wanted} to ${rollback}.`;
  }
  return [
    h("p", {}, TRAINER[trainer]),
    isSwitching && h("p.warning", {}, `Switching to ${wanted}. ${SWITCH}`),
    rollback && h("div.buttons", {}, button("Roll back…", rollBack, "wary"), h("span.quiet", {}, `to ${rollback}`)),
  ];
}

function modelCells({ id, serving, isWanted, published_at, size, info, feedback }) {
  async function activate() {
    if (!(await confirmed(`Activate ${id}?`, SWITCH, "Activate", "primary"))) return;
    await insist("POST", `models/${inPath(id)}/activate`);
    return `Activated ${id}.`;
  }
  const data = `${count(info.articles, "article")}, ${count(info.interactions, "interaction")}`;
  return [
    [h("code", {}, id), " ", serving ? tag("serving", "strong") : isWanted && tag("next")],
    h("time", {}, date(published_at)),
    [`${info.encoder} and ${info.clusterer}`, h("p.quiet", {}, data)],
    `${number(size / 1e6)} MB`,
    feedback.impressions ? `${percent(feedback.reads / feedback.impressions)} of ${number(feedback.impressions)}` : "–",
    !isWanted && button("Activate…", activate),
  ];
}

function decisionInWords({ outcome, model, previous }) {
  const code = (id) => h("code", {}, id);
  if (outcome === "rolled back")
    return ["Rolled back ", previous && ["from ", code(previous), " "], "to ", code(model)];
  return model ? [`${capital(outcome)} `, code(model)] : `A training ${outcome}`;
}
