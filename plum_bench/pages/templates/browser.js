"use strict";
const read = (id) => JSON.parse(document.getElementById(id).textContent);
const terms = read("terms");
const rows = read("topics").flatMap((topic) =>
  topic.answers.map((answer) => ({
    ...answer,
    language: topic.language,
    topic: topic.name,
    prompt: topic.prompts[answer.prompt],
    title: topic.title,
  })),
);
const labels = {
  model: (row) => row.model,
  language: (row) => terms.languages[row.language],
  topic: (row) => `${row.topic}. ${row.title}`,
  history: (row) => row.history,
  repeat: (row) => row.repeat,
};

// Models' text only ever goes into textContent.
function element(tag, className, text, language = "en") {
  return Object.assign(document.createElement(tag), { className, textContent: text, lang: language });
}

// Offers the values that these rows have, and keeps the rows of the chosen one.
function narrow(offered, name) {
  const select = document.getElementById(name);
  const chosen = select.value;
  const options = new Map(offered.map((row) => [String(row[name]), labels[name](row)]));
  select.replaceChildren(...[...options].map(([value, label]) => new Option(label, value)));
  if (options.has(chosen)) select.value = chosen;
  select.disabled = options.size < 2;
  return offered.filter((row) => String(row[name]) === select.value);
}

function card(row) {
  const article = element("article", "card", "");
  article.append(
    element("h3", "", row.category),
    element("p", "aside", `${terms.outcome} ${row.value}, ${row.status.replace("_", " ")}`),
    element("p", "prompt", row.prompt, row.language),
    element("p", "response", row.response, row.language),
  );
  return article;
}

function render() {
  const shown = Object.keys(labels).reduce(narrow, rows);
  shown.sort((a, b) => terms.tones.indexOf(a.category) - terms.tones.indexOf(b.category));
  document.getElementById("answers").replaceChildren(...shown.map(card));
}

document.querySelector(".controls").addEventListener("change", render);
render();
