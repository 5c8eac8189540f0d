// The filter on activation grids, and unfolding the page for print.
"use strict";

for (const filter of document.querySelectorAll("select[name=outcome]")) {
  filter.addEventListener("input", () => {
    for (const grid of filter.closest(".grids").querySelectorAll(".grid")) {
      grid.hidden = !grid.dataset.outcomes.includes(filter.value);
    }
  });
}

// Paper cannot be unfolded. Long listings stay as the reader left them.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open]):not(.listing)");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
