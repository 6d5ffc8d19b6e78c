import { get } from "./api.js";
import { card, h, prose, sync, tag } from "./dom.js";
import { capital, date } from "./format.js";

/** A card that is there only while some field is being ignored. */
export function ignoredFields() {
  const list = h("ul.notes");
  const node = card("Ignored fields", "Your site sent these, and the records applied without them.", list);
  node.hidden = true;
  async function refresh() {
    const { fields } = await get("ignored-fields");
    node.hidden = !fields.length;
    sync(
      list,
      fields.map((each) => ({ ...each, last_seen: date(each.last_seen) })),
      ({ name, type, cause, last_seen }) =>
        h(
          "li",
          {},
          h("code", {}, name),
          " ",
          tag(type),
          h("p.quiet", {}, prose(capital(cause)), `. Last seen ${last_seen}.`),
        ),
    );
  }
  return { node, refresh };
}
