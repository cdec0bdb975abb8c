// Shift-clicking two points of a history chart ticks their rows in the table of commits, and compares them.

const table = document.getElementById("commits");
const dots = [...document.querySelectorAll("[data-pick]")];
const boxOf = (/** @type {SVGElement} */ dot) => table.querySelector(`input[value="${dot.dataset.pick}"]`);

function showTicks() {
  for (const dot of dots) dot.classList.toggle("picked", boxOf(dot).checked);
}

for (const dot of dots) {
  dot.addEventListener("click", (event) => {
    if (!event.shiftKey) return;
    event.preventDefault();
    boxOf(dot).click();
    if (table.querySelectorAll("input:checked").length === 2) table.requestSubmit();
  });
}
table?.addEventListener("change", showTicks);
addEventListener("pageshow", showTicks);
