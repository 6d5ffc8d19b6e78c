import { get } from "./api.js";
import { card, h, table } from "./dom.js";
import { count, date } from "./format.js";

const REFRESH_MILLISECONDS = 5000; // each look reads Kafka

export function deadLetters() {
  const total = h("p.hint");
  const letters = table(["When", "Cause", "From", "Record"], "No record has been refused.", ({ at, cause, source, value }) => [
    date(at),
    cause,
    h("code", {}, source),
    h("code.record", {}, value),
  ]);
  let readAt = -Infinity;
  async function refresh() {
    if (performance.now() - readAt < REFRESH_MILLISECONDS) return;
    const answer = await get("dead-letters");
    readAt = performance.now();
    total.textContent = `Records that workers could not use. The topic holds ${count(answer.total, "record")}.`;
    letters.show(answer.latest);
  }
  return { refresh, nodes: [card("Dead letters", "", total, letters.node)] };
}
