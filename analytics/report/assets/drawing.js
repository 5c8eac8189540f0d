// Drawing a scene of the attention graph. Text from the data only ever becomes a text node.
"use strict";

const PHONE = matchMedia("screen and (max-width: 700px)");
const ROW = 32;
const CAP = 11.5; // half the height of a node's outline

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const named = (node) => `${node.token} ${node.label}`.trim();

const ruler = document.createElement("canvas").getContext("2d");
const FAMILY = getComputedStyle(document.body).fontFamily;
function widthOf(text, font) {
  ruler.font = `${font} ${FAMILY}`;
  return ruler.measureText(text).width;
}

function fitted(label, room) {
  const letters = [...label].slice(0, 120);
  if (widthOf(label, "12.5px") <= room) return label;
  while (letters.length && widthOf(`${letters.join("")}…`, "12.5px") > room) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

// Down the left arc and up the right, as layout.py seats them in the still figure.
function seats(count, radius) {
  return [[-1, Math.ceil(count / 2)], [1, Math.floor(count / 2)]].flatMap(([side, rows]) =>
    Array.from({ length: rows }, (_, row) => {
      const y = side * ((rows - 1) / 2 - row);
      return [side * radius * Math.sqrt(1 - 0.7 * ((2 * y) / Math.max(rows, 8)) ** 2), y * ROW];
    }),
  );
}

function towards([x, y], [u, v], distance) {
  const length = Math.hypot(u - x, v - y);
  return [x + ((u - x) * distance) / length, y + ((v - y) * distance) / length];
}

// Within one arc it bows inwards. It also keeps to its right, so that the two directions of a pair lie apart.
function arrow(from, to, radius, straight) {
  if (from[0] === to[0] && from[1] === to[1]) [from, to] = [-6, 6].map((dy) => [from[0], from[1] + dy]);
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const length = Math.hypot(dx, dy);
  const inwards = from[0] * to[0] > 0 && !straight ? Math.sign(from[0] * dy) : 0;
  const bow = (inwards * Math.min(radius, 52 + 0.42 * length) + 14) / length;
  const bend = [from[0] + dx / 2 - bow * dy, from[1] + dy / 2 + bow * dx];
  const [start, end] = [from, to].map((point) => towards(point, bend, CAP + 2));
  const angle = Math.atan2(end[1] - bend[1], end[0] - bend[0]);
  const back = (size, turn) => [end[0] - size * Math.cos(angle + turn), end[1] - size * Math.sin(angle + turn)];
  return { line: `M${start} Q${bend} ${back(6, 0)}`, head: `M${end} L${back(9, 0.36)} L${back(9, -0.36)}Z` };
}

// `place` is the middle of the outline's inner end; the middle of the drawing is (0, 0).
function drawNode(node, [x, y], length, width) {
  const side = Math.sign(x);
  const middle = x + side * (length / 2 - CAP);
  const squeezed = widthOf(node.text, "bold 13px") > length - 12;
  const room = width / 2 - Math.abs(middle) - length / 2 - 14;
  const label = { class: "caption", x: side * (length / 2 + 7), y: 4.5, "text-anchor": side < 0 ? "end" : "start" };
  return svg(
    "g",
    {
      class: node.important ? "node important" : "node",
      transform: `translate(${middle},${y})`,
      role: "button",
      tabindex: 0,
      "aria-label": named(node) + (node.important ? ", important" : ""),
    },
    svg("title", {}, named(node)),
    svg("rect", { x: -length / 2, y: -CAP, width: length, height: 2 * CAP, rx: CAP }),
    svg("text", { y: 4.5, ...(squeezed && { textLength: length - 12, lengthAdjust: "spacingAndGlyphs" }) }, node.text),
    ...(side && node.label && !PHONE.matches ? [svg("text", label, fitted(node.label, room))] : []),
  );
}

function drawScene(drawing, data, { drawn, ring, centre, range: [lightest, heaviest], confirmed }, onChoice) {
  const nodes = centre === null ? ring : [centre, ...ring];
  const widest = Math.max(...nodes.map((at) => widthOf(data.nodes[at].text, "bold 13px")));
  const length = Math.min(PHONE.matches ? 72 : 110, Math.max(42, widest + 16));
  const width = PHONE.matches ? 340 : 940;
  const radius = PHONE.matches ? width / 2 - length + 6 : 195;
  const height = ROW * (Math.ceil(ring.length / 2) + 1);
  const places = new Map(seats(ring.length, radius).map((place, seat) => [ring[seat], place]));
  if (centre !== null) places.set(centre, [0, 0]);
  // The node in the middle has two inner ends, and an arrow takes the nearer.
  const port = (at, other) => (at === centre ? [(Math.sign(places.get(other)[0]) || 1) * (length / 2 - CAP), 0] : places.get(at));

  const linked = new Map(nodes.map((at) => [at, []]));
  const arrows = drawn.map((at) => {
    const [a, b, weight] = data.edges[at];
    const shade = heaviest > lightest ? (weight - lightest) / (heaviest - lightest) : 1;
    const { line, head } = arrow(port(a, b), port(b, a), radius, centre !== null);
    const edge = svg(
      "g",
      { class: "edge", color: data.colours[Math.round(shade * (data.colours.length - 1))] },
      svg("title", {}, `${data.nodes[a].token} → ${data.nodes[b].token}: ${weight}`),
      svg("path", { class: !confirmed || confirmed.has(at) ? "line" : "line unconfirmed", d: line }),
      svg("path", { class: "head", d: head }),
    );
    for (const end of [a, b]) linked.get(end).push(edge);
    return edge;
  });

  const shown = nodes.filter((at) => at === centre || linked.get(at).length); // a threshold drops isolated nodes
  const groups = shown.map((at) => {
    const group = drawNode(data.nodes[at], places.get(at), length, width);
    const light = (on) => {
      drawing.classList.toggle("lighting", on);
      linked.get(at).forEach((edge) => edge.classList.toggle("lit", on));
    };
    group.dataset.node = at;
    for (const event of ["pointerenter", "focus"]) group.addEventListener(event, () => light(true));
    for (const event of ["pointerleave", "blur"]) group.addEventListener(event, () => light(false));
    group.addEventListener("click", () => onChoice(at));
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onChoice(at);
    });
    return group;
  });
  drawing.setAttribute("viewBox", [-width / 2, -height / 2, width, height].join(" "));
  drawing.replaceChildren(...arrows.reverse(), ...groups);
  drawing.classList.remove("lighting");
}
