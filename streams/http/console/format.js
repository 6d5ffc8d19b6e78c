export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const date = (seconds) =>
  new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  const units = [["d", 86_400], ["h", 3600], ["min", 60], ["s", 1]];
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["ms", 0.001];
  return `${Math.round(seconds / size)} ${unit}`;
}

export const ago = (time, now) => (now - time < 60 ? "just now" : `${duration(now - time)} ago`);

/** A cluster's colour, as CSS variables. The golden angle keeps near numbers far apart. */
export const tint = (cluster) => (cluster >= 0 ? { "--hue": (200 + cluster * 137.5) % 360 } : { "--chroma": 0 });

export const subject = (keywords, most = 4) => keywords.slice(0, most).join(", ") || "In no cluster";
