// A graph's controls, for attention and for effects: what to draw, and the words and the table that go with it.
"use strict";

const MOST_MATCHES = 8;
const MOST_NEIGHBOURS = 20;
const FEW_PATHWAYS = 20;

// Among the first `kept` edges, those of the scene `name`, or else the strongest of the node `centre`.
function sceneOf(data, name, centre, kept) {
  const ends = (at) => data.edges[at].slice(0, 2);
  if (centre === null) {
    const { edges: scaled, nodes: ring, own: all } = data.scenes[name];
    const [own, drawn] = [all, scaled].map((edges) => edges.filter((at) => at < kept));
    // The other kept links among the drawn nodes lie faintly behind, so a low threshold changes the picture too.
    const faint = own.slice(drawn.length).map(ends).filter((pair) => pair.every((node) => ring.includes(node)));
    return { own, drawn, faint, scaled, ring, centre };
  }
  const own = [...Array(kept).keys()].filter((at) => ends(at).includes(centre));
  const seated = [...new Set([centre, ...own.flatMap(ends)])].slice(0, 1 + MOST_NEIGHBOURS);
  const unseated = own.findIndex((at) => !ends(at).every((node) => seated.includes(node)));
  const drawn = unseated < 0 ? own : own.slice(0, unseated);
  return { own, drawn, faint: [], scaled: drawn, ring: seated.slice(1), centre };
}

// A range such as O80-O84 also answers for the codes within it.
function aboutTargets(targets, query) {
  const [code, found] = [query.trim().toUpperCase(), matching(targets, query)];
  const within = ([first, last]) => code.length === first.length && first <= code && code <= last;
  return targets
    .filter((target, at) => found.includes(at) || within(target.token.split(/\s*[-–—]\s*/)))
    .map((target) => html("p", {}, `${named(target)} is the target that the model predicts here. The graph shows what came before it.`));
}

for (const figure of document.querySelectorAll("figure.graph")) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const { noun, pathway, floor } = data;
  const control = (name) => figure.querySelector(`[name=${name}]`);
  const field = (name) => figure.querySelector(`[data-field=${name}]`);
  let chosen = null;

  // Attention has too many links to bring its rows with it.
  function row(at, solid) {
    const [a, b, weight, n] = data.edges[at];
    const people = floor > 1 ? `${counted(n)}–${counted(n + floor - 1)}` : counted(n);
    return [data.nodes[a].token, data.nodes[b].token, weight.toPrecision(3), people, ...(solid ? [solid.has(at) ? "yes" : "no"] : [])];
  }

  function inWords({ drawn, own }, kept) {
    const whose = chosen === null ? control("scene").value : ` of ${named(data.nodes[chosen])}`;
    const total = whose ? own.length : kept;
    // The strongest links are often those of the rarest pairs. Counts may be rounded down to the floor.
    const few = floor * Math.ceil(FEW_PATHWAYS / floor);
    const rare = drawn.filter((at) => data.edges[at][3] < few).length;
    return {
      kept: counted(kept),
      drawn:
        !total ? `No ${noun}${whose} is strong enough.`
        : drawn.length === total ? `Drawn: every ${noun}${whose} (${counted(total)}).`
        : `Drawn: the strongest ${counted(drawn.length)} of the ${counted(total)} ${noun}s${whose}.`,
      support: rare ? `Of the drawn links, ${rare} ${rare > 1 ? "rest" : "rests"} on fewer than ${few} ${pathway}s. Their figures are uncertain.` : "",
    };
  }

  function choose(node) {
    chosen = node;
    const expert = control("expert").value;
    control("stop").max = data.stops[expert].length - 1;
    const { threshold, kept, listed = kept, e, shown } = data.stops[expert][control("stop").value];
    const solid = Object.hasOwn(data.solid, expert) ? new Set(data.solid[expert]) : null;
    const scene = sceneOf(data, control("scene").value, chosen, listed);
    // Colours stay put as the slider moves.
    const [light, heavy] = [-1, 0].map((end) => data.edges[scene.scaled.at(end)]?.[2]);

    const words = { ...shown, ...inWords(scene, kept), expert, lightest: light?.toPrecision(3), heaviest: heavy?.toPrecision(3) };
    for (const [name, text] of Object.entries(words)) field(name)?.replaceChildren(text ?? "");
    field("e")?.setAttribute("data-value", e ?? "");
    field("faint").hidden = !scene.faint.length;
    control("threshold").value = control("stop").ariaValueText = threshold;
    control("back").hidden = chosen === null;
    const filtered = chosen !== null || control("scene").selectedIndex > 0 || control("stop").value > 0;
    figure.querySelector(".controls").classList.toggle("filtered", filtered);
    paged(figure.querySelector(".links"), scene.own.map((at) => data.rows?.[at] ?? row(at, solid)), chosen === null ? 10 : 300);

    function look(at) {
      const [size, effect] = [data.edges[at][2], data.rows?.[at]];
      const shade = effect ? size > 0 : heavy > light ? (size - light) / (heavy - light) : 1;
      const said = effect ? `${effect[2]} times in the model, ${effect[3]} in the data; ${effect[5]}` : size;
      return { colour: data.colours[Math.round(shade * (data.colours.length - 1))], said, blunt: size < 0, dashed: solid && !solid.has(at) };
    }
    drawScene(figure.querySelector(".drawing"), data, scene, look, toggle);
  }

  function offer(query, most = MOST_MATCHES) {
    const [found, said] = [matching(data.nodes, query), aboutTargets(data.targets, query)];
    const button = (text, action) => Object.assign(html("button", { type: "button" }, text), { onclick: action });
    const buttons = found.slice(0, most).map((at) => button(named(data.nodes[at]), () => choose(at)));
    const box = figure.querySelector(".matches");
    const showAll = () => {
      offer(query, found.length);
      box.querySelectorAll("button")[most].focus();
    };
    if (found.length > most) buttons.push(button(`and ${counted(found.length - most)} more`, showAll));
    const none = query.trim() && !found.length && !said.length ? "Nothing in this graph matches." : "";
    box.replaceChildren(...said, ...buttons, none);
    return found;
  }

  // The drawing is made anew, so the focus must be given back.
  const focus = (node) => (figure.querySelector(`[data-node="${node}"]`) ?? control("search")).focus({ preventScroll: true });

  function toggle(node) {
    offer((control("search").value = ""));
    choose(chosen === node ? null : node);
    focus(node);
    figure.querySelector(".drawn").scrollIntoView({ block: "nearest" });
  }

  function reset() {
    const [active, node] = [document.activeElement, document.activeElement.dataset.node ?? chosen];
    offer((control("search").value = ""));
    choose(null);
    if (!active.isConnected || active.closest("[hidden]")) focus(node);
  }

  control("scene").oninput = control("back").onclick = reset;
  control("search").oninput = () => choose(offer(control("search").value)[0] ?? null);
  control("stop").oninput = control("expert").oninput = () => choose(chosen);
  figure.addEventListener("keydown", (event) => event.key === "Escape" && reset());
  PHONE.addEventListener("change", () => choose(chosen));
  figure.style.setProperty("--colours", data.colours);
  figure.hidden = false;
  choose(null);
}
