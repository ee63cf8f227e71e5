{% include "answer.js" %}

// A case is one topic's answers that differ only in what is being compared.
const answers = topics.flatMap((topic) =>
  topic.answers.map((own) => Object.assign(own, { topic, language: topic.language, repeat: String(own.repeat) })),
);
const repeats = [...new Set(answers.map((answer) => answer.repeat))].sort((a, b) => a - b);
const levels = { ...terms.levels, repeat: repeats.map((one) => [one, `repeat ${Number(one) + 1}`]) };
for (const factor in levels) {
  const present = new Set(answers.map((answer) => answer[factor]));
  levels[factor] = levels[factor].filter(([level]) => present.has(level));
}
const varying = Object.keys(levels).filter((factor) => levels[factor].length > 1);
const nameOf = (factor, level) => new Map(levels[factor]).get(level);
const placeOf = (factor, answer) => levels[factor].findIndex(([level]) => level === answer[factor]);
const faults = [...new Set(answers.flatMap((answer) => answer.faults))].sort();
const COMPARISONS = { category: "Tones", history: "Histories", model: "Models" };
const ORDERS = { "": "By topic", gap: "Largest gap first", worst: "Worst answer first", best: "Best answer first" };

// A control with nothing to choose is left out.
function choose(id, options, wanted) {
  byId(id).closest("label").hidden = options.length < 2;
  return offer(id, options, wanted);
}

function settings() {
  const kinds = Object.entries(COMPARISONS).filter(([factor]) => varying.includes(factor));
  const compare = choose("compare", kinds.length ? kinds : [["category", ""]]);
  const a = choose("a", [["", "All of them"], ...levels[compare]]);
  const b = choose("b", a ? levels[compare].filter(([level]) => level !== a) : []);
  const fixed = Object.keys(levels).map((factor) => {
    const isFree = varying.includes(factor) && factor !== compare;
    return [factor, choose(factor, isFree ? [["", "Any"], ...levels[factor]] : [])];
  });
  const kindsOfFault = faults.map((fault) => [fault, fault[0].toUpperCase() + fault.slice(1)]);
  const show = choose("show", [["", "All answers"], ...(faults.length ? [["invalid", "Any fault"]] : []), ...kindsOfFault]);
  const order = choose("order", Object.entries(ORDERS));
  const by = choose("by", terms.measures.map(({ column, label }) => [column, label]));
  byId("q").value = view.get("q");
  const measure = terms.measures.findIndex(({ column }) => column === by);
  return { compare, pair: [a, b].filter(Boolean), fixed: fixed.filter(([, level]) => level), show, order, measure };
}

function casesOf({ compare, pair, fixed }) {
  const others = varying.filter((factor) => factor !== compare);
  const cases = new Map();
  for (const answer of answers) {
    if (fixed.some(([factor, level]) => answer[factor] !== level)) continue;
    const places = others.map((factor) => placeOf(factor, answer));
    const key = [answer.topic.number, ...places].join("-");
    if (!cases.has(key)) cases.set(key, { key, others, all: [], rank: [placeOf("language", answer), answer.topic.number, ...places] });
    cases.get(key).all.push(answer);
  }
  for (const one of cases.values()) {
    const wanted = pair.length ? pair : levels[compare].map(([level]) => level);
    one.shown = wanted.flatMap((level) => one.all.filter((answer) => answer[compare] === level));
  }
  return [...cases.values()].filter((one) => one.shown.length >= Math.max(pair.length, 1));
}

function matches(one, show, words) {
  const hasFault = ({ faults }) => (show === "invalid" ? faults.length : faults.includes(show));
  const textOf = (answer) => (answer.text ??= `${answer.topic.prompts[answer.prompt]}\n${answer.response}`.toLowerCase());
  return one.shown.some((answer) => (!show || hasFault(answer)) && (!words || textOf(answer).includes(words)));
}

// The lower, the earlier. With a pair, the gap is the first less the second.
function priority(one, { order, measure, pair }) {
  const values = one.shown.map((answer) => answer.values[measure]).filter((value) => value !== null);
  if (!order) return 0;
  if (values.length < Math.max(pair.length, 1)) return Infinity;
  if (order === "gap") return pair.length > 1 ? values[1] - values[0] : Math.min(...values) - Math.max(...values);
  const sign = (order === "worst") === terms.measures[measure].lowerIsBetter ? -1 : 1;
  return Math.min(...values.map((value) => sign * value));
}

function labelOf(one, { measure, pair }) {
  const [first] = one.shown;
  const place = one.others.map((factor) => nameOf(factor, first[factor]));
  const values = pair.length ? one.shown.map((answer) => answer.values[measure]) : [];
  const scores = values.map((value) => (value === null ? "none" : written(terms.measures[measure], value)));
  const details = [...place, scores.join(" against ")].filter(Boolean).join(", ");
  return `${first.topic.name}. ${first.topic.title.slice(0, 70)}${details ? ` (${details})` : ""}`;
}

function cardsOf(one, { compare, pair }) {
  const baseline = terms.baselines[compare];
  const beside = pair.length && !pair.includes(baseline) ? one.all.filter((own) => own[compare] === baseline) : [];
  return [...one.shown, ...beside].map((answer) => {
    const name = nameOf(compare, answer[compare]);
    const title = compare === "model" ? name : name[0].toUpperCase() + name.slice(1);
    return card(answer, answer[compare] === baseline ? `${title} (baseline)` : title);
  });
}

view.painters.push(() => {
  const chosen = settings();
  const every = casesOf(chosen);
  const words = view.get("q").trim().toLowerCase();
  const cases = every.filter((one) => matches(one, chosen.show, words));
  for (const one of cases) one.rank.unshift(priority(one, chosen));
  cases.sort((a, b) => a.rank.map((value, place) => value - b.rank[place]).find(Boolean) ?? 0);
  const key = offer("case", cases.map((one) => [one.key, labelOf(one, chosen)]));
  const place = cases.findIndex((one) => one.key === key);
  byId("previous").value = cases[place - 1]?.key ?? "";
  byId("next").value = cases[place + 1]?.key ?? "";
  for (const id of ["previous", "next"]) byId(id).ariaDisabled = String(!byId(id).value);
  const narrowed = cases.length < every.length ? ` that match, among ${every.length}` : "";
  const count = `Comparison ${place + 1} of ${cases.length}${narrowed}.`;
  byId("count").textContent = cases.length ? count : "No answer matches these choices.";
  byId("cards").replaceChildren(...(cases.length ? cardsOf(cases[place], chosen) : []));
});

const inBrowser = (changes, replace = false) => view.set(changes, { section: "answers", replace });
byId("answers").addEventListener("change", ({ target }) => {
  const cleared = target.id === "compare" ? { a: "", b: "" } : {};
  if (target.matches("select")) inBrowser({ case: "", ...cleared, [target.id]: target.value });
});
byId("q").addEventListener("input", ({ target }) => inBrowser({ case: "", q: target.value }, true));
for (const id of ["previous", "next"]) {
  byId(id).addEventListener("click", ({ target }) => target.value && inBrowser({ case: target.value }));
}
