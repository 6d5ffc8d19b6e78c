import { call, get, inPath, post } from "./api.js";
import { card, field, form, h, table } from "./dom.js";
import { date } from "./format.js";

const TARGETS = { article_id: "Article", section: "Section", tag: "Tag" };

const select = (name, options) =>
  h("select", { name }, Object.entries(options).map(([value, text]) => h("option", { value }, text)));

export function rules() {
  const inForce = table(["Action", "Applies to", "Articles", "Until", ""], "No rule is in force.", (rule) => {
    const target = Object.keys(TARGETS).find((name) => rule[name]);
    const end = () => call("DELETE", `rules/${inPath(rule.rule_id)}`).then(refresh);
    return [
      h("span.reason", {}, rule.action === "boost" ? `boost × ${rule.factor ?? 2}` : rule.action),
      [`${TARGETS[target]} `, h("strong", { dir: "auto" }, rule[target])],
      rule.warning ? `None: ${rule.warning}` : String(rule.matches),
      date(rule.until),
      form(end, h("button", {}, "End now")),
    ];
  });
  const refresh = async () => inForce.show((await get("rules")).rules);

  async function add({ action, target, name, hours, factor }) {
    const until = Date.now() / 1000 + hours * 3600;
    await post("rules", { action, [target]: name.trim(), until, ...(action === "boost" && { factor: Number(factor) }) });
    await refresh();
  }

  const amount = (name, value, max) => h("input", { name, value, type: "number", min: 0.001, max, step: "any", required: true });
  const fields = [
    field("Action", select("action", { pin: "Pin", boost: "Boost", block: "Block" })),
    field("Applies to", select("target", TARGETS)),
    field("Id or name", h("input", { name: "name", required: true, autocomplete: "off" })),
    field("For hours", amount("hours", 2, 100_000)),
    field("Boost factor", amount("factor", 2, 1000)),
    h("button.primary", {}, "Add rule"),
  ];
  const hint = "Rules apply to HTTP and the stream alike. A block beats a pin, and the newest pin leads.";
  return { refresh, nodes: [card("New rule", hint, form(add, h("div.row", {}, fields))), card("In force", "", inForce.node)] };
}
