// An area chart in SVG.

import { element, short } from "./dom.js";

const MARGIN = { left: 46, right: 8, top: 10, bottom: 24 };

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// The smallest of 1, 2, 5, 10, 20... that is not below `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

// `points` are [x, y] in the order of x. `label` writes an x.
export function drawChart(box, points, { label, empty, from = points[0]?.[0] }) {
  if (points.length < 2) return box.replaceChildren(element("p.empty", {}, empty));
  const { clientWidth: width, clientHeight: height } = box;
  const span = points.at(-1)[0] - from || 1;
  const highest = Math.max(...points.map(([, value]) => value), 4);
  const step = roundStep(highest / 4);
  const top = Math.ceil(highest / step) * step;
  const x = (value) => MARGIN.left + ((value - from) / span) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => MARGIN.top + (1 - value / top) * (height - MARGIN.top - MARGIN.bottom);

  const chart = shape("svg", { width, height, role: "img", "aria-label": `Now ${short(points.at(-1)[1])}` });
  for (let value = 0; value <= top; value += step) {
    chart.append(
      shape("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      shape("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, short(value)),
    );
  }
  ["start", "middle", "end"].forEach((anchor, half) => {
    const at = from + (span * half) / 2;
    chart.append(shape("text", { x: x(at), y: height - 5, "text-anchor": anchor }, label(at, span)));
  });
  const line = points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
  chart.append(
    shape("polygon", { points: `${x(points[0][0])},${y(0)} ${line} ${x(points.at(-1)[0])},${y(0)}` }),
    shape("polyline", { points: line }),
  );
  box.replaceChildren(chart);
}
