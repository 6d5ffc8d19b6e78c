// Colours that differ as much as their number allows, and show on both a light and a dark page.

const GREY = "#9aa1ad";
const FIRST_COLOURS = [
  [54, 118, 217],
  [230, 130, 30],
  [26, 158, 112],
  [204, 68, 130],
];

// In Oklab, distance follows how different two colours look.
function oklab(rgb) {
  const mix = (values) => (weights) => weights.reduce((sum, weight, index) => sum + weight * values[index], 0);
  const light = rgb.map((channel) => (channel / 255) ** 2.2);
  const cones = [
    [0.4122, 0.5363, 0.0514],
    [0.2119, 0.6807, 0.1074],
    [0.0883, 0.2817, 0.63],
  ].map(mix(light));
  return [
    [0.2105, 0.7936, -0.0041],
    [1.978, -2.4286, 0.4506],
    [0.0259, 0.7828, -0.8087],
  ].map(mix(cones.map(Math.cbrt)));
}

const LEVELS = Array.from({ length: 16 }, (_, step) => 17 * step);
const candidates = LEVELS.flatMap((red) => LEVELS.flatMap((green) => LEVELS.map((blue) => [red, green, blue])))
  .map((rgb) => ({ rgb, look: oklab(rgb), gap: Infinity }))
  .filter(
    ({ look: [lightness, a, b] }) => lightness > 0.48 && lightness < 0.84 && Math.abs(Math.hypot(a, b) - 0.145) < 0.065,
  );
const palette = [];

// Each new colour is the candidate farthest from all before it.
function colour(index) {
  while (palette.length <= index) {
    const rgb =
      FIRST_COLOURS[palette.length] ?? candidates.reduce((far, next) => (next.gap > far.gap ? next : far)).rgb;
    const taken = oklab(rgb);
    for (const each of candidates) {
      each.gap = Math.min(each.gap, Math.hypot(...each.look.map((part, axis) => part - taken[axis])));
    }
    palette.push(`rgb(${rgb.join(", ")})`);
  }
  return palette[index];
}

const modelNames = [
  ...new Set([
    ...report.featured,
    ...report.models.map((model) => model.name),
    ...report.tables.flatMap((table) => table.rows.filter((row) => !row.is_baseline).map((row) => row.name)),
  ]),
];
const modelColour = (name) => colour(modelNames.indexOf(name));
