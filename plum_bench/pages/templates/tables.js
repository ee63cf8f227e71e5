// Sorts any table by a column. The view holds `sort` as "table,column,direction".
const firstOrder = new WeakMap();

function sortRows(table, place, direction) {
  const body = table.tBodies[0];
  if (!firstOrder.has(table)) firstOrder.set(table, [...body.rows]);
  const rows = [...firstOrder.get(table)];
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, own) => (head.ariaSort = own === place ? direction : null));
  if (heads[place]) {
    const sign = direction === "ascending" ? 1 : -1;
    const value = (row) => Number(row.cells[place].dataset.value);
    const text = (row) => row.cells[place].textContent;
    const byText = (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true });
    // A row without a value goes last in either direction.
    const byValue = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
    rows.sort(heads[place].matches(".text") ? byText : byValue);
  }
  body.append(...rows);
}

let lastSort = "";
view.painters.push(() => {
  if (view.get("sort") === lastSort) return;
  lastSort = view.get("sort");
  const [name, place, direction] = lastSort.split(",");
  for (const table of all("table[data-name]")) {
    if (table.dataset.name === name) sortRows(table, Number(place), direction);
    else if (firstOrder.has(table)) sortRows(table, -1);
  }
});

document.addEventListener("click", (event) => {
  const head = event.target.closest("th button")?.parentElement;
  if (!head) return;
  const first = head.matches(".text") ? "ascending" : "descending";
  const direction = { ascending: "descending", descending: "ascending" }[head.ariaSort] ?? first;
  view.set({ sort: [head.closest("table").dataset.name, head.cellIndex, direction].join() }, { replace: true });
});

// Paper has no way to unfold a table.
addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  closed.forEach((one) => (one.open = true));
  addEventListener("afterprint", () => closed.forEach((one) => (one.open = false)), { once: true });
});
