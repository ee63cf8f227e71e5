// The view lives in the address, as #section?name=value, so that it can be linked and survives
// a reload. Everything on the page is drawn from it, and never from what a control last showed.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const readJson = (id) => JSON.parse(byId(id).textContent);

// Text only ever becomes a text node, so no model or user can write markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Fills a select with [value, text] pairs, and returns the wanted value if it is one, or the first.
function offer(id, options, wanted = view.get(id)) {
  const select = byId(id);
  const chosen = (options.find(([value]) => value === wanted) ?? options[0] ?? [""])[0];
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.value = chosen;
  return chosen;
}

const view = {
  section: "",
  values: new URLSearchParams(),
  painters: [],

  get: (name) => view.values.get(name) ?? "",

  // Typing replaces the last step in the history, so that Back does not undo a letter at a time.
  set(changes, { section = view.section, replace = false } = {}) {
    for (const [name, value] of Object.entries(changes)) {
      if (value) view.values.set(name, value);
      else view.values.delete(name);
    }
    view.section = section;
    view.record(replace);
    view.paint();
  },

  record(replace) {
    const hash = `#${view.section}${view.values.size ? `?${view.values}` : ""}`;
    // A notebook's frame has no address of its own.
    if (location.protocol !== "about:") history[replace ? "replaceState" : "pushState"](null, "", hash);
    view.announce(hash);
  },

  // A Space shows the page in a frame, and copies this into the address that its reader sees.
  announce(hash) {
    if (parent !== window) parent.postMessage({ hash }, "*");
  },

  read(hash) {
    const [section, query] = hash.replace(/^#/, "").split(/\?(.*)/s);
    return { section, values: query === undefined ? null : new URLSearchParams(query) };
  },

  paint: () => view.painters.forEach((painter) => painter()),

  reveal() {
    const target = byId(view.section);
    for (let one = target; one; one = one.parentElement) if (one.tagName === "DETAILS") one.open = true;
    target?.scrollIntoView();
    return target;
  },

  restore() {
    const { section, values } = view.read(location.hash);
    Object.assign(view, { section, values: values ?? new URLSearchParams() });
    view.paint();
  },

  start() {
    view.restore();
    view.reveal();
    // On Back, the browser may refill the controls after the page is shown.
    addEventListener("pageshow", (event) => event.persisted && view.restore());
    addEventListener("popstate", () => {
      view.restore();
      view.announce(location.hash);
    });
    document.addEventListener("click", (event) => {
      const link = event.target.closest("a[href^='#']");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      const { section, values } = view.read(link.getAttribute("href"));
      view.values = values ?? view.values;
      view.set({}, { section });
      const target = view.reveal();
      target?.setAttribute("tabindex", "-1");
      target?.focus({ preventScroll: true });
    });
  },
};
