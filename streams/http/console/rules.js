import { get } from "./api.js";
import { card } from "./dom.js";
import { ruleForm } from "./rule-form.js";
import { ruleTable } from "./rule-table.js";

export function rules() {
  const [inForce, newRule] = [ruleTable("No rule is in force."), card("New rule", "")];
  let adding;
  async function refresh() {
    const [answer, { placements }, vocabulary] = await Promise.all([
      get("rules"),
      get("placements"),
      adding ?? get("vocabulary"),
    ]);
    if (!adding) newRule.append((adding = ruleForm({ vocabulary })).node);
    adding.offer(placements.map(({ name }) => name));
    inForce.show(answer.rules.toReversed());
  }
  return {
    refresh,
    nodes: [newRule, card("In force", "A block beats a pin, and the newest pin leads.", inForce.node)],
  };
}
