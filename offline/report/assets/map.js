// The articles as points, flat or in space.

const MOST_ZOOM = 16;
const MOST_TAGS = 40;
const TAG_GAP = 22; // pixels
const TURN = 0.01; // radians for each pixel dragged

// The legend's entries, and the one to which each article belongs. Colour alone cannot tell 30 apart, hence the tags.
function colouring(model, bySection) {
  const keys = bySection ? report.labels : model.map.clusters,
    sizes = new Map();
  keys.forEach((key) => sizes.set(key, (sizes.get(key) ?? 0) + 1));
  const named = bySection
    ? [...sizes.keys()]
        .filter(Boolean)
        .sort((a, b) => sizes.get(b) - sizes.get(a))
        .map((name, index) => [name, index + 1, name])
    : model.clusters.map(({ number, keywords }) => [number, number, keywords.slice(0, 4).join(", ") || "no keywords"]);
  const entries = new Map(named.map(([key, tag, name], index) => [key, { tag, name, fill: colour(index) }]));
  const rest = { name: bySection ? "no section" : "noise", fill: GREY };
  const owners = keys.map((key) => entries.get(key) ?? rest);
  return { entries: [...entries.values(), rest].filter((entry) => owners.includes(entry)), owners };
}

// Centred, and scaled to lie within 1 of the centre: along each axis if flat, and in every direction if they can turn.
function normalised(places) {
  const axes = places[0].map((_, axis) => places.map((place) => place[axis]));
  const middle = axes.map((values) => (Math.min(...values) + Math.max(...values)) / 2);
  const centred = places.map((place) => place.map((value, axis) => value - middle[axis]));
  const size = Math.max(
    ...centred.map((place) => (axes.length === 2 ? Math.max(...place.map(Math.abs)) : Math.hypot(...place))),
  );
  return centred.map((place) => place.map((value) => value / (size || 1)));
}

function turned([x, y, z], { yaw, pitch }) {
  const rotate = (a, b, angle) => [
    a * Math.cos(angle) + b * Math.sin(angle),
    b * Math.cos(angle) - a * Math.sin(angle),
  ];
  const [across, deep] = rotate(x, z, yaw);
  return [across, ...rotate(y, deep, pitch)];
}

// Each tag sits on its entry's most central point, unless a larger entry's tag is in the way.
function tags(entries, points) {
  const spots = [],
    apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  for (const entry of entries.filter(({ tag }) => tag != null)) {
    const own = points.filter(({ owner }) => owner === entry);
    const median = (axis) => own.map((point) => point[axis]).sort((a, b) => a - b)[own.length >> 1];
    const middle = { x: median("x"), y: median("y") };
    const [spot] = own.sort((a, b) => apart(a, middle) - apart(b, middle));
    if (spot && spots.length < MOST_TAGS && spots.every((other) => apart(spot, other) > TAG_GAP)) spots.push(spot);
  }
  return spots.map(({ x, y, owner }) => shape("text", { class: "tag", x, y: y + 4 }, owner.tag));
}

class ArticleMap {
  view = { model: firstModel, isFlat: true, bySection: false };
  drawing = new Drawing("Map of the articles", (width, height) => this.paint(width, height));
  legend = element("div.key");
  caption = element("p.small");
  zoomIn = Object.assign(
    button("+", () => this.zoom(2)),
    { ariaLabel: "Zoom in" },
  );
  zoomOut = Object.assign(
    button("−", () => this.zoom(1 / 2)),
    { ariaLabel: "Zoom out" },
  );

  constructor() {
    this.show({});
    this.followDrags();
    this.drawing.node.ondblclick = () => this.zoom(2);
    // With the focus left on the map, its described point stays to be zoomed in on.
    this.zoomIn.onmousedown = (event) => event.preventDefault();
  }

  show(change) {
    const { model, isFlat, bySection } = Object.assign(this.view, change);
    Object.assign(this, colouring(model, bySection));
    this.clusters = colouring(model, false).owners;
    this.places = normalised(isFlat ? model.map.plane : model.map.space);
    this.camera = { zoom: 1, x: 0, y: 0, yaw: 0.5, pitch: 0.3 };
    this.caption.textContent = `${provenance([model])} Coloured by ${bySection ? "section" : "cluster"}.`;
    if (!isFlat) this.caption.append(" Drag sideways to turn it.");
    this.buttons = new Map(
      [...this.entries]
        .sort((a, b) => (a.tag ?? Infinity) - (b.tag ?? Infinity))
        .map((entry) => {
          const content = [dot(entry.fill), entry.tag != null && element("b", entry.tag), element("span", entry.name)];
          return [entry, button(content, () => this.pick(entry))];
        }),
    );
    this.legend.replaceChildren(...this.buttons.values());
    this.drawing.describe(null);
    this.pick(null);
    this.zoom(1);
  }

  pick(entry) {
    this.picked = this.picked === entry ? null : entry;
    this.buttons.forEach((node, each) => node.setAttribute("aria-pressed", each === this.picked));
    this.drawing.draw();
  }

  zoom(factor) {
    const { camera, drawing } = this;
    camera.zoom = clamp(camera.zoom * factor, 1, MOST_ZOOM);
    this.zoomIn.disabled = camera.zoom === MOST_ZOOM;
    this.zoomOut.disabled = camera.zoom === 1;
    drawing.node.classList.toggle("zoomed", camera.zoom > 1);
    this.centre(...(drawing.described?.place ?? [camera.x, camera.y]));
  }

  centre(x, y) {
    const slack = 1 - 1 / this.camera.zoom;
    Object.assign(this.camera, { x: clamp(x, -slack, slack), y: clamp(y, -slack, slack) });
    this.drawing.draw();
  }

  // Until the map is zoomed, a finger that moves up or down scrolls the page, and the browser ends the drag.
  followDrags() {
    let last = null;
    this.drawing.node.addEventListener("pointerdown", (event) => (last = event));
    ["pointerup", "pointercancel"].forEach((type) => addEventListener(type, () => (last = null)));
    addEventListener("pointermove", (event) => {
      if (last?.pointerId !== event.pointerId) return;
      const { camera, unit } = this,
        dx = event.clientX - last.clientX,
        dy = event.clientY - last.clientY;
      last = event;
      if (camera.zoom > 1) {
        this.centre(camera.x - dx / unit.x, camera.y - dy / unit.y);
      } else if (!this.view.isFlat) {
        Object.assign(camera, { yaw: camera.yaw + TURN * dx, pitch: camera.pitch + TURN * dy });
        this.drawing.draw();
      }
    });
  }

  paint(width, height) {
    const {
        camera,
        picked,
        view: { isFlat },
      } = this,
      side = Math.min(width, height);
    const half = (length) => camera.zoom * ((isFlat ? length : side) / 2 - 10);
    this.unit = { x: half(width), y: half(height) };
    const points = this.places
      .map((place, index) => {
        const [x, y, depth = 0] = isFlat ? place : turned(place, camera);
        return {
          x: width / 2 + (x - camera.x) * this.unit.x,
          y: height / 2 + (y - camera.y) * this.unit.y,
          id: index,
          place: [x, y],
          depth,
          owner: this.owners[index],
          lines: () => this.lines(index),
        };
      })
      .filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height)
      .sort((a, b) => a.depth - b.depth || a.x - b.x);
    const radius = clamp((side / 160) * Math.sqrt(camera.zoom), 2.4, 5);
    const circle =
      (kind) =>
      ({ x, y, depth, owner }) =>
        shape("circle", { class: kind, cx: x, cy: y, r: radius * (1 + depth / 2), fill: owner.fill });
    const isLit = ({ owner }) => !picked || owner === picked,
      lit = points.filter(isLit);
    const shapes = [
      points.filter((point) => !isLit(point)).map(circle("dimmed")),
      lit.map(circle("point")),
      tags(this.entries, lit),
    ];
    return { shapes, points: lit };
  }

  lines(index) {
    const { tag, name } = this.clusters[index],
      label = report.labels[index];
    return [
      report.headlines[index],
      tag == null ? "In no cluster" : `Cluster ${tag}: ${name}`,
      label && `Section: ${label}`,
    ];
  }
}

function mapSection() {
  const map = new ArticleMap();
  return section(
    "map",
    "Map",
    `${counted(report.headlines.length, "article")}, laid out so that similar ones lie close. ` +
      "Long distances mean little. " +
      "Tap or point at an article to read its headline. Pick an entry of the legend to see it alone.",
    element(
      "div.controls",
      modelChoice((model) => map.show({ model })),
      report.labels.some(Boolean) &&
        choice(["By cluster", "By section"], (index) => map.show({ bySection: index === 1 })),
      choice(["2-D", "3-D"], (index) => map.show({ isFlat: index === 0 })),
    ),
    element(
      "div.card",
      element("div.toolbar", map.caption, element("div.choice", map.zoomOut, map.zoomIn)),
      element("div.atlas", map.drawing.node, map.legend),
    ),
  );
}
