// The attention graph's controls and drawing. Text from the data only ever becomes a text node.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const PHONE = matchMedia("screen and (max-width: 700px)");
const MOST_MATCHES = 8;
const NODE_HEIGHT = 24;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const counted = (n) => n.toLocaleString("en");
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const named = (node) => `${node.token} ${node.label}`.trim();

// One node in the middle, and its strongest neighbours around it.
function ownScene(edges, kept, centre) {
  const [width, height, most] = PHONE.matches ? [336, 400, 10] : [928, 480, 14];
  const own = edges.slice(0, kept).flatMap(([a, b], at) => (a === centre || b === centre ? [at] : []));
  const around = new Set();
  const drawn = [];
  for (const at of own) {
    const other = edges[at].slice(0, 2).find((node) => node !== centre);
    if (other !== undefined && !around.has(other) && around.size === most) break;
    if (other !== undefined) around.add(other);
    drawn.push(at);
  }
  const places = { [centre]: [width / 2, height / 2] };
  const above = [];
  [...around].forEach((node, index) => {
    const angle = (2 * Math.PI * index) / around.size;
    const [rx, ry] = PHONE.matches ? [126, 176] : [380, 190];
    places[node] = [width / 2 + rx * Math.sin(angle), height / 2 - ry * Math.cos(angle)];
    if (Math.cos(angle) > 0) above.push(node);
  });
  return { drawn, total: own.length, layout: { width, height, places, captions_above: above } };
}

// Where a line from a node's middle towards a point leaves its outline.
function rim([x, y], halfWidth, [towardsX, towardsY]) {
  const [dx, dy] = [towardsX - x, towardsY - y];
  const reach = (Math.abs(dx / (halfWidth + 2)) ** 3 + Math.abs(dy / (NODE_HEIGHT / 2 + 2)) ** 3) ** (-1 / 3);
  return [x + dx * reach, y + dy * reach];
}

// Arrows bend to their right, so that the two directions of a pair lie apart.
function arrow(from, to, fromHalf, toHalf) {
  let start, bend, end, curve;
  if (from === to) {
    [start, end] = [-6, 6].map((dy) => [from[0] + fromHalf, from[1] + dy]);
    bend = [end[0] + 28, end[1] + 12];
    curve = `C${bend[0]},${start[1] - 12} ${bend}`;
  } else {
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    bend = [from[0] + dx / 2 - 0.14 * dy, from[1] + dy / 2 + 0.14 * dx];
    [start, end] = [rim(from, fromHalf, bend), rim(to, toHalf, bend)];
    curve = `Q${bend}`;
  }
  const angle = Math.atan2(end[1] - bend[1], end[0] - bend[0]);
  const back = (length, turn) => [end[0] - length * Math.cos(angle + turn), end[1] - length * Math.sin(angle + turn)];
  return { line: `M${start} ${curve} ${back(6, 0)}`, head: `M${end} L${back(9, 0.38)} L${back(9, -0.38)}Z` };
}

function setUpGraph(figure) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const control = (name) => figure.querySelector(`[name=${name}]`);
  const field = (name) => figure.querySelector(`[data-field=${name}]`);
  const show = (name, text) => field(name)?.replaceChildren(text);
  const drawing = figure.querySelector(".drawing");
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `bold 13px ${getComputedStyle(document.body).fontFamily}`;
  const halfWidths = data.nodes.map((node) => Math.min(40, Math.max(17, ruler.measureText(node.text).width / 2 + 7)));
  let chosen = null;

  function choose(node) {
    chosen = node;
    draw();
  }

  function drawNode(at, layout, linked) {
    const node = data.nodes[at];
    const half = halfWidths[at];
    const top = layout.captions_above.includes(at) ? -6 - 12 * node.caption.length : 25;
    const caption = PHONE.matches ? [] : node.caption;
    const fit = ruler.measureText(node.text).width > 2 * half - 8 && { textLength: 2 * half - 8, lengthAdjust: "spacingAndGlyphs" };
    const group = svg(
      "g",
      {
        class: `node ${node.important ? "important" : ""}`,
        transform: `translate(${layout.places[at]})`,
        role: "button",
        tabindex: 0,
        "data-node": at,
        "aria-label": named(node) + (node.important ? ", important" : ""),
      },
      svg("title", {}, named(node)),
      ...caption.map((line, row) => svg("text", { class: "caption", y: top + 12 * row }, line)),
      svg("rect", { x: -half, y: -NODE_HEIGHT / 2, width: 2 * half, height: NODE_HEIGHT, rx: NODE_HEIGHT / 2 }),
      svg("text", { y: 4.5, ...fit }, node.text),
    );
    const light = (on) => {
      drawing.classList.toggle("lighting", on);
      linked.forEach((edge) => edge.classList.toggle("lit", on));
    };
    const toggle = () => {
      choose(chosen === at ? null : at);
      drawing.querySelector(`[data-node="${at}"]`)?.focus({ preventScroll: true });
    };
    group.addEventListener("pointerenter", () => light(true));
    group.addEventListener("pointerleave", () => light(false));
    group.addEventListener("click", toggle);
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      toggle();
    });
    return group;
  }

  function drawScene(drawn, layout, [lightest, heaviest], confirmed) {
    const linked = new Map(chosen === null ? [] : [[chosen, []]]);
    const arrows = drawn.map((at) => {
      const [a, b, weight] = data.edges[at];
      const shade = heaviest > lightest ? (weight - lightest) / (heaviest - lightest) : 1;
      const { line, head } = arrow(layout.places[a], layout.places[b], halfWidths[a], halfWidths[b]);
      const edge = svg(
        "g",
        { class: "edge", color: data.colours[Math.round(shade * (data.colours.length - 1))] },
        svg("title", {}, `${data.nodes[a].token} → ${data.nodes[b].token}: ${weight}`),
        svg("path", { class: !confirmed || confirmed.has(at) ? "line" : "line unconfirmed", d: line }),
        svg("path", { class: "head", d: head }),
      );
      for (const node of [a, b]) linked.set(node, [...(linked.get(node) ?? []), edge]);
      return edge;
    });
    drawing.classList.remove("lighting");
    drawing.setAttribute("viewBox", `0 0 ${layout.width} ${layout.height}`);
    drawing.replaceChildren(...arrows.reverse(), ...[...linked].map(([at, own]) => drawNode(at, layout, own)));
  }

  function list(drawn, confirmed) {
    const end = ({ token, label }) => html("td", {}, html("bdi", { class: "token" }, token), " ", html("span", { class: "label" }, label));
    const rows = drawn.map((at) => {
      const [a, b, weight, pathways] = data.edges[at];
      const numbers = [weight.toPrecision(3), counted(pathways)].map((text) => html("td", { class: "n" }, text));
      const answer = confirmed ? [html("td", {}, confirmed.has(at) ? "yes" : "no")] : [];
      return html("tr", {}, end(data.nodes[a]), end(data.nodes[b]), ...numbers, ...answer);
    });
    figure.querySelector(".listing tbody").replaceChildren(...rows);
  }

  function wholeScene(kept) {
    const name = control("scene").value;
    const scene = data.scenes[name];
    const counts = ([a, b]) => name === "all" || data.nodes[a].important || data.nodes[b].important;
    return {
      drawn: scene.edges.filter((at) => at < kept),
      total: data.edges.slice(0, kept).filter(counts).length,
      layout: PHONE.matches ? scene.narrow : scene.wide,
      scaled: scene.edges, // colours stay put as the slider moves
    };
  }

  function describe(drawn, total) {
    const whose =
      chosen !== null ? ` of ${named(data.nodes[chosen])}`
      : control("scene").value === "important" ? ` of important ${figure.dataset.token}s`
      : "";
    if (total === 0) return `No link${whose} is this strong.`;
    if (drawn === total) return `Drawn: every kept link${whose} (${counted(total)}).`;
    return `Drawn: the strongest ${counted(drawn)} of the ${counted(total)} kept links${whose}; ${counted(total - drawn)} weaker ones are hidden.`;
  }

  function draw() {
    const expert = control("expert").value;
    const stops = data.stops[expert];
    control("stop").max = stops.length - 1;
    const [threshold, kept, e, writtenE, share] = stops[control("stop").value];
    const confirmed = Object.hasOwn(data.confirmed, expert) ? new Set(data.confirmed[expert]) : null;
    const { drawn, total, layout, scaled = drawn } = chosen === null ? wholeScene(kept) : ownScene(data.edges, kept, chosen);
    const range = scaled.length ? [scaled.at(-1), scaled[0]].map((at) => data.edges[at][2]) : [];

    control("threshold").value = threshold;
    control("stop").setAttribute("aria-valuetext", threshold);
    control("back").hidden = chosen === null;
    show("kept", counted(kept));
    show("share", share);
    show("e", writtenE);
    field("e")?.setAttribute("data-value", e ?? "");
    show("expert", expert);
    show("drawn", describe(drawn.length, total));
    show("lightest", range[0]?.toPrecision(3) ?? "");
    show("heaviest", range[1]?.toPrecision(3) ?? "");
    drawScene(drawn, layout, range, confirmed);
    list(drawn, confirmed);
  }

  // The exact token first, then tokens that begin so, then any mention in a token or its label.
  function matches() {
    const query = folded(control("search").value.trim());
    const closeness = (node) => {
      const token = folded(node.token);
      return [token === query, token.startsWith(query), folded(named(node)).includes(query)].indexOf(true);
    };
    const found = query ? data.nodes.map((node, at) => [closeness(node), at]).filter(([rank]) => rank >= 0) : [];
    return found.sort((a, b) => a[0] - b[0]).map(([, at]) => at);
  }

  function search() {
    const found = matches();
    const buttons = found.slice(0, MOST_MATCHES).map((at) => {
      const button = html("button", { type: "button" }, named(data.nodes[at]));
      button.addEventListener("click", () => choose(at));
      return button;
    });
    const more = found.length > MOST_MATCHES ? `and ${counted(found.length - MOST_MATCHES)} more` : "";
    const none = control("search").value.trim() && !found.length ? "Nothing in this graph matches." : "";
    figure.querySelector(".matches").replaceChildren(...buttons, more + none);
    choose(found[0] ?? null);
  }

  function reset() {
    control("search").value = "";
    search();
  }

  for (const name of ["stop", "expert"]) control(name).addEventListener("input", draw);
  control("scene").addEventListener("input", reset);
  control("search").addEventListener("input", search);
  control("back").addEventListener("click", () => {
    reset();
    control("search").focus({ preventScroll: true });
  });
  figure.addEventListener("keydown", (event) => event.key === "Escape" && reset());
  PHONE.addEventListener("change", draw);
  figure.hidden = false;
  draw();
}

document.querySelectorAll("figure.graph").forEach(setUpGraph);
