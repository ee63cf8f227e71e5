// Shows one tab, and in it the figures of one language and one measure.
const tabs = all("[role=tab]");
const keyOf = (tab) => tab.id.replace("tab-", "");
const panelOf = (tab) => byId(`board-${keyOf(tab)}`);
// The last tab is the paper's, which is never empty.
const opening = tabs.slice(0, -1).find((tab) => panelOf(tab).querySelector(".view")) ?? tabs[0];

function narrow(views, name) {
  const options = new Map(views.map(({ dataset }) => [dataset[name], dataset[`${name}Name`]]));
  const chosen = offer(name, [...options]);
  byId(name).disabled = options.size < 2;
  return views.filter(({ dataset }) => dataset[name] === chosen);
}

function filterRows(panel) {
  const words = view.get("q").trim().toLowerCase();
  const onlyVerified = view.get("shown") === "verified";
  byId("q").value = view.get("q");
  byId("shown").value = onlyVerified ? "verified" : "";
  for (const row of all("[data-model]", panel)) {
    const fits = row.dataset.model.toLowerCase().includes(words) && (!onlyVerified || row.dataset.verified === "true");
    row.classList.toggle("unmatched", !fits);
  }
  for (const ranking of all(".ranking", panel)) {
    ranking.querySelector(".none").hidden = Boolean(ranking.querySelector("tbody tr:not(.unmatched)"));
  }
}

view.painters.push(() => {
  const current = tabs.find((tab) => keyOf(tab) === view.get("tab")) ?? opening;
  for (const tab of tabs) {
    tab.ariaSelected = String(tab === current);
    tab.tabIndex = tab === current ? 0 : -1;
    panelOf(tab).hidden = tab !== current;
  }
  const panel = panelOf(current);
  const views = all(".view", panel);
  document.querySelector(".controls").hidden = !views.length;
  const [shown] = ["language", "measure"].reduce(narrow, views);
  for (const one of views) one.hidden = one !== shown;
  filterRows(panel);
});

const onBoard = (changes, replace = false) => view.set(changes, { section: "", replace });
document.querySelector(".controls").addEventListener("change", ({ target }) => {
  if (target.matches("select")) onBoard({ [target.id]: target.value, ...(target.id === "measure" && { sort: "" }) });
});
byId("q").addEventListener("input", ({ target }) => onBoard({ q: target.value }, true));
tabs.forEach((tab, place) => {
  tab.addEventListener("click", () => onBoard({ tab: keyOf(tab) }));
  tab.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && tabs.at((place + step) % tabs.length);
    next?.focus();
    next?.click();
  });
});
