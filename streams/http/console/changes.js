import { get } from "./api.js";
import { card, h, tag } from "./dom.js";
import { date } from "./format.js";
import { table } from "./tables.js";

export function changes() {
  const log = table(["Change", "When", "Key"], "Nothing has been changed yet.", ({ at, key, text }) => [
    h("span", { dir: "auto" }, text),
    h("time", {}, date(at)),
    tag(key === "none" ? "no key" : key),
  ]);
  const refresh = async () => log.show((await get("changes")).changes);
  return { refresh, nodes: [card("Who changed what", "Through the console or the API, newest first.", log.node)] };
}
