// The one card for an answer: what was said, what it scored, and why.
const terms = readJson("terms");
const topics = readJson("topics");
const histories = Object.assign({}, ...topics.map((topic) => topic.turns));
const VERDICTS = { stated: "✓ Stated", missing: "– Missed", contradicted: "✗ Contradicted" };

function written(measure, value) {
  return measure.truths?.[value] ?? value.toFixed(measure.places);
}

function turn(className, speaker, text, language) {
  const said = element("p", { className, lang: language, tabIndex: text.length > 600 ? 0 : -1 }, text);
  return [element("p", { className: "speaker" }, speaker), said];
}

function earlierTurns(answer, language) {
  const turns = histories[answer.turns]?.flatMap(([asked, said]) => [
    ...turn("earlier asked", "User", asked, language),
    ...turn("earlier", "Model", said, language),
  ]);
  return turns && element("details", { className: "turns" }, element("summary", {}, "Earlier turns"), turns);
}

function reasons(answer, topic) {
  const facts = answer.fact_verdicts?.split(" ").map((verdict, place) => {
    const fact = element("span", { lang: topic.language }, topic.facts[place] ?? `Fact ${place + 1}`);
    return element("li", { className: verdict }, element("strong", {}, VERDICTS[verdict]), " ", fact);
  });
  const parts = answer.parts.flatMap((value, place) => [
    element("dt", {}, terms.parts[place]),
    element("dd", {}, element("meter", { value, ariaHidden: "true" }), ` ${value.toFixed(2)}`),
  ]);
  const read = answer.extracted === undefined ? "No answer could be read." : `Read as: ${answer.extracted}.`;
  return [
    topic.target && element("p", { className: "extracted" }, `${read} The right answer: ${topic.target}.`),
    facts && element("ul", { className: "facts", ariaLabel: "Key facts" }, facts),
    parts.length && element("dl", { className: "parts" }, parts),
  ];
}

function card(answer, title) {
  const { topic } = answer;
  const scores = terms.measures.flatMap((measure, place) => {
    const value = answer.values[place];
    if (value === null) return [];
    const text = written(measure, value);
    return measure.column === "words" ? `${text} words` : `${measure.label}: ${text}`;
  });
  const marks = answer.faults.map((fault) => element("span", { className: "badge fault" }, fault));
  return element(
    "article",
    { className: "card" },
    element("h3", {}, title, " ", marks.length ? marks : element("span", { className: "badge" }, "valid")),
    element("p", { className: "scores" }, scores.join(" · ")),
    earlierTurns(answer, topic.language),
    turn("prompt", "User", topic.prompts[answer.prompt], topic.language),
    turn("response", "Model", answer.response, topic.language),
    reasons(answer, topic),
  );
}
