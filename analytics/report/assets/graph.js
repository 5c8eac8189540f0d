// The attention graph's controls: what to draw, and the figures that go with it.
"use strict";

const MOST_MATCHES = 8;
const MOST_NEIGHBOURS = 20;
const FEW_PATHWAYS = 20;

const counted = (n) => n.toLocaleString("en");
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// One node's strongest edges among the first `kept`.
function ownScene(edges, kept, centre) {
  const own = edges.slice(0, kept).flatMap(([a, b], at) => (a === centre || b === centre ? [at] : []));
  const around = new Set();
  const drawn = [];
  for (const at of own) {
    const other = edges[at].slice(0, 2).find((node) => node !== centre);
    if (other !== undefined && !around.has(other) && around.size === MOST_NEIGHBOURS) break;
    if (other !== undefined) around.add(other);
    drawn.push(at);
  }
  return { drawn, total: own.length, ring: [...around], centre, scaled: drawn };
}

function setUpGraph(figure) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const control = (name) => figure.querySelector(`[name=${name}]`);
  const field = (name) => figure.querySelector(`[data-field=${name}]`);
  const show = (name, text) => field(name)?.replaceChildren(text);
  const drawing = figure.querySelector(".drawing");
  let chosen = null;

  function choose(node) {
    chosen = node;
    draw();
  }

  // The node keeps the focus, though the drawing is made anew.
  function toggle(node) {
    choose(chosen === node ? null : node);
    (drawing.querySelector(`[data-node="${node}"]`) ?? control("search")).focus({ preventScroll: true });
    figure.querySelector(".drawn").scrollIntoView({ block: "nearest" });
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
      ring: scene.nodes,
      centre: null,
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
    return `Drawn: the strongest ${counted(drawn)} of the ${counted(total)} kept links${whose}, with ${counted(total - drawn)} hidden.`;
  }

  // The heaviest medians are often those of the rarest pairs.
  function support(drawn) {
    const floor = Number(figure.dataset.floor);
    const few = floor * Math.ceil(FEW_PATHWAYS / floor); // counts are rounded down to the floor
    const rare = drawn.filter((at) => data.edges[at][3] < few).length;
    if (!rare) return "";
    return `Of the drawn links, ${rare} ${rare > 1 ? "rest" : "rests"} on fewer than ${few} ${figure.dataset.pathway}s. Such weights are uncertain.`;
  }

  function draw() {
    const expert = control("expert").value;
    const stops = data.stops[expert];
    control("stop").max = stops.length - 1;
    const { threshold, kept, listed = kept, e, written, share, aside = "" } = stops[control("stop").value];
    const confirmed = Object.hasOwn(data.confirmed, expert) ? new Set(data.confirmed[expert]) : null;
    const scene = chosen === null ? wholeScene(listed) : ownScene(data.edges, listed, chosen);
    const { drawn, total, scaled } = scene;
    const range = scaled.length ? [scaled.at(-1), scaled[0]].map((at) => data.edges[at][2]) : [];

    control("threshold").value = threshold;
    control("stop").setAttribute("aria-valuetext", threshold);
    control("back").hidden = chosen === null;
    show("kept", counted(kept));
    show("share", share);
    show("e", written);
    show("aside", aside);
    field("e")?.setAttribute("data-value", e ?? "");
    show("expert", expert);
    show("drawn", describe(drawn.length, total));
    show("support", support(drawn));
    show("lightest", range[0]?.toPrecision(3) ?? "");
    show("heaviest", range[1]?.toPrecision(3) ?? "");
    drawScene(drawing, data, { ...scene, range, confirmed }, toggle);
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
