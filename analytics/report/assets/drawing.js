// Drawing a scene of a graph.
"use strict";

const ROW = 32;
const LINE = 14.5; // of a caption
const CAP = 11.5; // half the height of a node's outline

// By the second click of two, something else lies under the pointer.
let redrawnByClick = false;
function ignoreRepeat(event) {
  if (event.detail < 2) redrawnByClick = false;
  if (!redrawnByClick) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const name of ["mousedown", "click"]) addEventListener(name, ignoreRepeat, true);

const ruler = document.createElement("canvas").getContext("2d");
const FAMILY = getComputedStyle(document.body).fontFamily;
function widthOf(text, font) {
  ruler.font = `${font} ${FAMILY}`;
  return ruler.measureText(text).width;
}

// Down the left arc and up the right, a row to each node, so that no caption meets a node or an arrow. Also returns the height.
function seats(heights, radius) {
  const half = Math.ceil(heights.length / 2);
  const arcs = [heights.slice(0, half), heights.slice(half)];
  const totals = arcs.map((arc) => arc.reduce((sum, height) => sum + height, 0));
  const places = arcs.flatMap((arc, at) => {
    const side = at ? 1 : -1;
    let passed = 0;
    return arc.map((height) => {
      const y = side * (totals[at] / 2 - (passed += height) + height / 2);
      return [side * radius * Math.sqrt(1 - 0.7 * ((2 * y) / Math.max(totals[at], 8 * ROW)) ** 2), y];
    });
  });
  return [places, Math.max(...totals) + ROW];
}

function towards([x, y], [u, v], distance) {
  const length = Math.hypot(u - x, v - y);
  return [x + ((u - x) * distance) / length, y + ((v - y) * distance) / length];
}

// Within one arc it bows inwards. It also keeps to its right, so that the two directions of a pair lie apart.
function arrow(from, to, radius, straight, blunt = false) {
  if (from[0] === to[0] && from[1] === to[1]) [from, to] = [-6, 6].map((dy) => [from[0], from[1] + dy]);
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const length = Math.hypot(dx, dy);
  const inwards = from[0] * to[0] > 0 && !straight ? Math.sign(from[0] * dy) : 0;
  const bow = (inwards * Math.min(radius, 52 + 0.42 * length) + 14) / length;
  const bend = [from[0] + dx / 2 - bow * dy, from[1] + dy / 2 + bow * dx];
  const [start, end] = [from, to].map((point) => towards(point, bend, CAP + 2));
  const angle = Math.atan2(end[1] - bend[1], end[0] - bend[0]);
  const back = (size, turn) => [end[0] - size * Math.cos(angle + turn), end[1] - size * Math.sin(angle + turn)];
  const corners = blunt ? [back(5.5, 1.5), back(6.2, 1.1), back(6.2, -1.1), back(5.5, -1.5)] : [end, back(9, 0.36), back(9, -0.36)];
  return { line: `M${start} Q${bend} ${back(blunt ? 2 : 6, 0)}`, head: `M${corners.join(" L")}Z` };
}

// `place` is the middle of the outline's inner end; the middle of the drawing is (0, 0).
function drawNode(node, [x, y], length, lines) {
  const side = Math.sign(x);
  const middle = x + side * (length / 2 - CAP);
  const squeezed = widthOf(node.text, "bold 13px") > length - 12;
  const line = (text, at) => svg("tspan", { x: side * (length / 2 + 7), y: 4.5 + LINE * (at - (lines.length - 1) / 2) }, text);
  const caption = { class: "caption", "text-anchor": side < 0 ? "end" : "start" };
  const button = { role: "button", tabindex: 0, "aria-label": named(node) + (node.important ? ", important" : "") };
  return svg(
    "g",
    { class: node.important ? "node important" : "node", transform: `translate(${middle},${y})`, ...button },
    svg("title", {}, named(node)),
    svg("rect", { x: -length / 2, y: -CAP, width: length, height: 2 * CAP, rx: CAP }),
    svg("text", { y: 4.5, ...(squeezed && { textLength: length - 12, lengthAdjust: "spacingAndGlyphs" }) }, node.text),
    ...(lines.length ? [svg("text", caption, ...lines.map(line))] : []),
  );
}

// `look` gives an edge's colour and words, and whether it is dashed or ends in a bar.
function drawScene(drawing, data, { drawn, faint, ring, centre }, look, onChoice) {
  const nodes = centre === null ? ring : [centre, ...ring];
  const widest = Math.max(...nodes.map((at) => widthOf(data.nodes[at].text, "bold 13px")));
  const length = Math.min(PHONE.matches ? 72 : 110, Math.max(42, widest + 16));
  const radius = PHONE.matches ? 176 - length : 170;
  const captions = new Map(ring.map((at) => [at, PHONE.matches ? [] : data.nodes[at].caption.split("\n").filter(Boolean)]));
  const longest = Math.max(0, ...[...captions.values()].flat().map((line) => widthOf(line, "12.5px")));
  const width = PHONE.matches ? 340 : Math.max(940, 2 * (radius + length + longest + 6));
  const [seated, height] = seats(ring.map((at) => Math.max(ROW, LINE * captions.get(at).length + 8)), radius);
  const places = new Map(seated.map((place, seat) => [ring[seat], place]));
  if (centre !== null) places.set(centre, [0, 0]);
  // The node in the middle has two inner ends, and an arrow takes the nearer.
  const port = (at, other) => (at === centre ? [(Math.sign(places.get(other)[0]) || 1) * (length / 2 - CAP), 0] : places.get(at));

  const arrows = drawn.map((at) => {
    const [a, b] = data.edges[at];
    const { colour, said, dashed, blunt } = look(at);
    const { line, head } = arrow(port(a, b), port(b, a), radius, centre !== null, blunt);
    const paths = [svg("path", { class: dashed ? "line unconfirmed" : "line", d: line }), svg("path", { class: "head", d: head })];
    return svg("g", { class: "edge", color: colour }, svg("title", {}, `${data.nodes[a].token} → ${data.nodes[b].token}: ${said}`), ...paths);
  });
  const weaker = faint.map(([a, b]) => svg("path", { class: "faint", d: arrow(port(a, b), port(b, a), radius, false).line }));
  const touches = (edge, node) => data.edges[edge].slice(0, 2).includes(node);
  const shown = nodes.filter((at) => at === centre || drawn.some((edge) => touches(edge, at))); // a threshold drops isolated nodes
  const groups = shown.map((at) => {
    const group = drawNode(data.nodes[at], places.get(at), length, captions.get(at) ?? []);
    const dimOthers = (on) => () => arrows.forEach((edge, n) => edge.classList.toggle("dim", on && !touches(drawn[n], at)));
    group.dataset.node = at;
    group.onpointerenter = group.onfocus = dimOthers(true);
    group.onpointerleave = group.onblur = dimOthers(false);
    group.onclick = group.onkeydown = (event) => {
      if (event.key && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      redrawnByClick = !event.key;
      onChoice(at);
    };
    return group;
  });
  drawing.setAttribute("viewBox", [-width / 2, -height / 2, width, height].join(" "));
  drawing.replaceChildren(svg("g", { class: "weaker" }, ...weaker), ...[...arrows].reverse(), ...groups);
}
