// The surface of every chart: it fits its box, and describes the point under a mouse, a finger or the arrow keys.

const REACH = 28; // pixels: about a fingertip
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

class Drawing {
  // `paint(width, height)` gives the `shapes`, and the `points` that answer, each with an `x`, a `y` and `lines()`.
  // A point that has an `id` stays described when it is painted again.
  constructor(label, paint) {
    this.paint = paint;
    this.points = [];
    this.picture = shape("svg", { role: "img", "aria-label": label });
    this.ring = shape("circle", { class: "ring", r: 8 });
    this.tooltip = Object.assign(element("div.tooltip"), { role: "status", hidden: true });
    this.node = Object.assign(element("div.chart", this.picture, this.tooltip), { tabIndex: 0 });
    this.listen();
  }

  listen() {
    const on = (type, listener) => this.node.addEventListener(type, listener);
    on("click", (event) => this.describe(this.nearest(event)));
    on("pointermove", (event) => event.pointerType === "mouse" && !event.buttons && this.describe(this.nearest(event)));
    on("pointerleave", (event) => event.pointerType === "mouse" && this.describe(null));
    on("blur", () => this.describe(null));
    on("keydown", ({ key }) => {
      if (key === "Escape") this.describe(null);
      if (key in ARROWS)
        this.describe(this.points.at((this.points.indexOf(this.described) + ARROWS[key]) % this.points.length));
    });
    new ResizeObserver(() => this.draw()).observe(this.node);
    matchMedia("print").addEventListener("change", () => this.draw()); // paper has a width of its own
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.node;
    const { shapes, points } = this.paint(width, height);
    this.points = points;
    this.picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.picture.replaceChildren(...present(shapes));
    this.describe(points.find(({ id }) => id != null && id === this.described?.id));
  }

  nearest({ clientX, clientY }) {
    const { left, top } = this.node.getBoundingClientRect();
    const distance = ({ x, y }) => Math.hypot(left + x - clientX, top + y - clientY);
    return this.points.filter((point) => distance(point) < REACH).sort((a, b) => distance(a) - distance(b))[0];
  }

  describe(point) {
    const { node, ring, tooltip } = this;
    this.described = point;
    tooltip.hidden = !point;
    if (!point) return ring.remove();
    ring.setAttribute("cx", point.x);
    ring.setAttribute("cy", point.y);
    this.picture.append(ring);
    tooltip.replaceChildren(...present(point.lines()).map((line) => element("div", line)));
    // Above the point where there is room on the screen, since a finger covers what is below.
    const above = point.y - tooltip.offsetHeight - 16;
    const fits = node.getBoundingClientRect().top + above >= document.querySelector("nav").offsetHeight;
    tooltip.style.top = `${fits ? above : point.y + 20}px`;
    tooltip.style.left = `${clamp(point.x - tooltip.offsetWidth / 2, 0, node.clientWidth - tooltip.offsetWidth)}px`;
  }
}
