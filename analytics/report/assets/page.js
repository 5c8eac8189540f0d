// Long and wide tables, and the page on paper.
"use strict";

for (const data of document.querySelectorAll(".paged > script")) paged(data.parentElement, JSON.parse(data.textContent));

const fitTables = (within) => within.querySelectorAll(".scroll").forEach(fitTable);
fitTables(document);
addEventListener("resize", () => fitTables(document));
addEventListener("toggle", (event) => fitTables(event.target), true);

// Paper cannot be unfolded. A graph's table stays as the reader left it.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open]):not(.listing)");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
