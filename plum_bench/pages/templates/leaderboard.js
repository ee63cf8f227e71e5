"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

for (const tab of all("[role=tab]")) {
  tab.addEventListener("click", () => {
    for (const other of all("[role=tab]")) {
      other.setAttribute("aria-selected", other === tab);
      document.getElementById(other.getAttribute("aria-controls")).hidden = other !== tab;
    }
  });
}

function filter() {
  const part = document.getElementById("filter").value.trim().toLowerCase();
  const verifiedOnly = document.getElementById("shown").value === "verified";
  for (const row of all("tr[data-name]")) {
    const named = row.dataset.name.toLowerCase().includes(part);
    row.hidden = !named || (verifiedOnly && row.dataset.verified !== "true");
  }
}
document.querySelector(".controls").addEventListener("input", filter);

function compare(a, b) {
  if (a.dataset.value === undefined) return a.textContent.localeCompare(b.textContent);
  return a.dataset.value - b.dataset.value;
}

// Figures start with the highest; names and ranks with the first.
function sortBy(header) {
  const table = header.closest("table");
  const before = header.getAttribute("aria-sort");
  const startsLow = header.classList.contains("text") || header.textContent === "Rank";
  const ascending = before ? before === "descending" : startsLow;
  for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const cell = (row) => row.cells[header.cellIndex];
  const rows = all("tbody tr", table);
  rows.sort((a, b) => compare(cell(a), cell(b)) * (ascending ? 1 : -1));
  table.tBodies[0].append(...rows);
}
for (const header of all("thead th")) header.addEventListener("click", () => sortBy(header));
