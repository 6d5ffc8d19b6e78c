import { site } from "./site.js";

const NONE = "–";

export const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 }) ?? NONE;

export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;

export const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : NONE);

export const change = (share) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(0)}%`;

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** In the site's time zone. */
export const date = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en-GB", {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone: site.time_zone,
  });

/** A day such as "2026-03-02", which is the same in every zone. */
export const dayName = (day) =>
  new Date(day).toLocaleDateString("en-GB", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });

export function duration(seconds) {
  const units = [
    ["d", 86_400],
    ["h", 3600],
    ["min", 60],
    ["s", 1],
  ];
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["ms", 0.001];
  return `${Math.round(seconds / size)} ${unit}`;
}

export const hours = (value) => (Number.isFinite(value) ? duration(Math.max(1, value * 3600)) : NONE);

/** By the engine's time, which articles and reads go by. */
export function ago(time) {
  const age = site.now - time;
  if (age < -60) return `in ${duration(-age)}`;
  return age < 60 ? "just now" : `${duration(age)} ago`;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const quoted = (text) => `“${text.length > 120 ? `${text.slice(0, 119)}…` : text}”`;

/** A cluster's colour, as CSS variables. The golden angle keeps near numbers far apart. */
export const tint = (cluster) => (cluster >= 0 ? { "--hue": (200 + cluster * 137.5) % 360 } : { "--chroma": 0 });

export const subject = (keywords, most = 4) => keywords.slice(0, most).join(", ") || "In no cluster";
