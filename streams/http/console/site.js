// What the server says of the site. Times come from here, because a browser's clock and zone may be anything.

import { get } from "./api.js";

/** The latest answer of /v1/site. */
export const site = {};
let heardAt = 0;

export async function refreshSite() {
  Object.assign(site, await get("site"));
  heardAt = performance.now();
}

/** The server's time, in seconds. */
export const wall = () => site.wall + (performance.now() - heardAt) / 1000;

/** The time at which the site's clocks show `local`, such as "2026-03-02T18:00". */
export function timeAt(local) {
  const shown = Date.parse(`${local}Z`) / 1000;
  return shown - offsetAt(shown - offsetAt(shown)); // twice, for the days on which the clocks change
}

function offsetAt(seconds) {
  const shown = new Date(seconds * 1000).toLocaleString("sv", { timeZone: site.time_zone });
  return Date.parse(`${shown.replace(" ", "T")}Z`) / 1000 - seconds;
}

export const addDays = (day, days) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
