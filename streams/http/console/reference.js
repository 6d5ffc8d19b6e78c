// The OpenAPI document, for reading.

import { request } from "./api.js";
import { card, fill, h, prose, tag } from "./dom.js";
import { field, textInput } from "./fields.js";
import { capital } from "./format.js";
import { fixedTable } from "./tables.js";

export function reference() {
  const groups = h("div.stack");
  async function refresh() {
    if (groups.children.length) return;
    const { paths, components } = await (await request("GET", "openapi.json")).json();
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
    );
    const section = ([name, members]) =>
      card(
        capital(name.replaceAll("_", " ")),
        "",
        members.map((each) => entry(each, components.schemas)),
      );
    fill(groups, [...Map.groupBy(operations, ({ tags }) => tags[0])].map(section));
  }
  function oninput({ target }) {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const each of groups.querySelectorAll(".endpoint"))
      each.hidden = !words.every((word) => each.firstChild.textContent.toLowerCase().includes(word));
    for (const group of groups.children) group.hidden = !group.querySelector(".endpoint:not([hidden])");
  }
  const hint = [
    "Send a key as ",
    h("code", {}, "Authorization: Bearer KEY"),
    ". For a code generator, there is ",
    h("a.link", { href: "openapi.json" }, "openapi.json"),
    ".",
  ];
  return {
    refresh,
    nodes: [card("HTTP endpoints", hint, field("Find an endpoint", textInput({ type: "search", oninput }))), groups],
  };
}

/** Its content is made when it is first opened, since schemas are many and can hold themselves. */
function folded(selector, summary, content) {
  const ontoggle = () => node.children.length > 1 || node.append(h("div", {}, content()));
  const node = h(selector, { ontoggle }, h("summary", {}, summary));
  return node;
}

function entry({ method, path, summary, description, parameters = [], requestBody, responses, security }, schemas) {
  const schemaIn = (part) => Object.values(part?.content ?? {})[0]?.schema;
  const [[status, success], ...errors] = Object.entries(responses);
  const curl = [
    `curl${method === "GET" ? "" : ` -X ${method}`} '${new URL(".", location.href)}${path.slice(1)}'`,
    security.length && '-H "Authorization: Bearer $KEY"',
    requestBody && "-d @body.json",
  ];
  const inputs = parameters.map((each) => [
    each.name,
    { ...(each.schema ?? schemaIn(each)), description: each.description },
    each.required,
  ]);
  const heading = [
    tag(method, method === "GET" ? "good" : method === "DELETE" ? "bad" : "strong"),
    h("code", {}, path),
    h("span.quiet", {}, prose(summary)),
  ];
  return folded("details.endpoint", heading, () => [
    h("p", {}, prose(description)),
    h("pre", {}, curl.filter(Boolean).join(" ")),
    inputs.length > 0 && [h("h3", {}, "Parameters"), fieldTable(inputs, schemas)],
    requestBody && [h("h3", {}, "Body"), h("p", {}, requestBody.description), shapeOf(schemaIn(requestBody), schemas)],
    h("h3", {}, `Answer: ${status} ${success.description}`),
    schemaIn(success)
      ? shapeOf(schemaIn(success), schemas)
      : h("p", {}, Object.keys(success.content ?? {})[0] ?? "It has no body."),
    h("h3", {}, "Errors"),
    h(
      "dl.pairs",
      {},
      errors.map(([code, { description }]) => [h("dt", {}, code), h("dd", {}, prose(description))]),
    ),
  ]);
}

const nameOf = ({ $ref }) => $ref.split("/").at(-1);

const partsOf = (schema) => schema.anyOf ?? schema.oneOf ?? [];

/** The object that a schema is, or holds. */
function objectIn(schema, schemas) {
  if (!schema || schema.properties) return schema;
  if (schema.$ref) return objectIn(schemas[nameOf(schema)], schemas);
  return [schema.items, ...partsOf(schema)].map((part) => objectIn(part, schemas)).find(Boolean);
}

function shapeOf(schema, schemas) {
  const { description, properties = {}, required = [] } = objectIn(schema, schemas) ?? {};
  const fields = Object.entries(properties).map(([name, each]) => [name, each, required.includes(name)]);
  return [description && h("p.quiet", {}, prose(description)), fieldTable(fields, schemas)];
}

function fieldTable(fields, schemas) {
  const row = ([name, schema, isRequired]) => [
    [h("code", {}, name), " ", isRequired && tag("required")],
    typeOf(schema),
    [
      prose(schema.description),
      objectIn(schema, schemas) && folded("details", "Its fields", () => shapeOf(schema, schemas)),
    ],
  ];
  return fixedTable(["Name", "Type", "Meaning"], fields.map(row));
}

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(", ");
  if (partsOf(schema).length) return [...new Set(partsOf(schema).map(typeOf))].join(" or ");
  if (schema.items) return `array of ${typeOf(schema.items)}`;
  const range = "minimum" in schema && "maximum" in schema ? `, ${schema.minimum} to ${schema.maximum}` : "";
  return `${[schema.type ?? "any"].flat().join(" or ")}${range}`;
}
