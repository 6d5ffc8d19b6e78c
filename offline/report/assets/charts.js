// Plotly reads tags in its labels, so it gets none of the user's text: tooltips and legends are the page's own.

const tooltip = document.getElementById("tooltip");
const pointer = { x: 0, y: 0 };

function placeTooltip() {
  tooltip.style.left = `${Math.max(0, Math.min(pointer.x + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${Math.max(0, Math.min(pointer.y + 14, innerHeight - tooltip.offsetHeight - 8))}px`;
}

addEventListener("pointermove", (event) => {
  Object.assign(pointer, { x: event.clientX, y: event.clientY });
  placeTooltip();
}, true);

const axis = (text, more) => ({
  title: { text: text.replaceAll("<", "&lt;"), standoff: 10 }, gridcolor: "#eceef2", zeroline: false, automargin: true, fixedrange: true, ...more,
});

// `describe(trace, point)` gives the lines of a point's tooltip.
async function draw(node, traces, layout, describe, config = { displayModeBar: false }) {
  Plotly.purge(node);
  await Plotly.newPlot(
    node,
    traces.map((trace) => ({ ...trace, hoverinfo: "none" })),
    {
      font: { family: "system-ui, sans-serif", size: 12, color: "#626c7e" },
      margin: { l: 8, r: 12, t: 12, b: 8 }, showlegend: false, hovermode: "closest", ...layout,
    },
    { responsive: true, displaylogo: false, ...config },
  );
  node.on("plotly_hover", ({ points: [point] }) => {
    tooltip.replaceChildren(...describe(point.curveNumber, point.pointNumber).map((line) => element("div", line)));
    tooltip.hidden = false;
    placeTooltip();
  });
  node.on("plotly_unhover", () => (tooltip.hidden = true));
  node.onpointerleave = () => (tooltip.hidden = true);
}

// Drawn once it is on the page and has a size.
function chart(traces, layout, describe) {
  const node = element("div.chart");
  queueMicrotask(() => draw(node, traces, layout, describe));
  return node;
}

const legend = (entries) => element("div.legend", entries.map(([fill, name]) => element("span", dot(fill), name)));
