// What the other scripts share. Text from the data only ever becomes a text node.
"use strict";

const PHONE = matchMedia("screen and (max-width: 700px)");
const LABELS = new Map(Object.entries(JSON.parse(document.getElementById("labels").textContent)));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const named = (node) => `${node.token} ${node.label}`.trim();
const counted = (n) => n.toLocaleString("en");
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => folded(text).match(/[\p{L}\p{N}]+/gu) ?? [];

// The places of the nodes that match: the exact token, tokens that begin so, names in which each word of the query
// begins a word, in any order, and then any mention.
function matching(nodes, typed) {
  const query = folded(typed.trim());
  const asked = wordsOf(query);
  const closeness = (node) => {
    const [token, words] = [folded(node.token), wordsOf(named(node))];
    const wordByWord = asked.length > 0 && asked.every((start) => words.some((word) => word.startsWith(start)));
    return [token === query, token.startsWith(query), wordByWord, folded(named(node)).includes(query)].indexOf(true);
  };
  const found = query ? nodes.map((node, at) => [closeness(node), at]).filter(([rank]) => rank >= 0) : [];
  return found.sort((a, b) => a[0] - b[0]).map(([, at]) => at);
}

// A table that is too wide for the screen becomes a list, in which each cell names its column.
function fitTable(region) {
  region.classList.remove("stacked");
  const headings = [...region.querySelectorAll("thead tr > *")].map((cell) => cell.textContent);
  if (region.closest(".example") || !headings.length || region.scrollWidth <= region.clientWidth) return;
  for (const row of region.querySelectorAll("tbody tr")) {
    [...row.children].forEach((cell, at) => (cell.dataset.heading = headings[at] ?? ""));
  }
  region.classList.add("stacked");
}

// Fills the table in `box` with the first of `rows`, and lets its button reach all the others.
function paged(box, rows, shown = 10) {
  const kinds = [...box.querySelectorAll("thead th")].map((cell) => cell.className);
  const name = (token) => [html("bdi", { class: "token" }, token), " ", html("span", { class: "label" }, LABELS.get(token) ?? "")];
  const cell = (text, at) => (kinds[at] === "end" ? html("td", {}, ...name(text)) : html("td", { class: kinds[at] }, text));
  const body = html("tbody", {});
  for (const row of rows.slice(0, shown)) body.append(html("tr", {}, ...row.map(cell)));
  box.querySelector("tbody").replaceWith(body);
  fitTable(box.querySelector(".scroll"));

  const [status, button] = box.querySelector(".more").children;
  const next = Math.min(rows.length, Math.max(300, 10 * shown));
  status.textContent = shown < rows.length ? `The first ${counted(shown)} of ${counted(rows.length)} rows.` : `Rows: ${counted(rows.length)}.`;
  button.textContent = next < rows.length ? `Show ${counted(next)}` : "Show all";
  button.hidden = shown >= rows.length;
  button.onclick = () => {
    paged(box, rows, next);
    box.querySelector(".scroll").focus({ preventScroll: true });
  };
}
