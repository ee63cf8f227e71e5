// Saves a table or a figure from the page itself, and copies text.
function save(path, text) {
  const href = URL.createObjectURL(new Blob([text]));
  element("a", { href, download: path.split("/").pop() }).click();
}

async function copy(button) {
  const source = byId(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Where a frame may not write to the clipboard, the text is at least selected.
  const isCopied = await navigator.clipboard?.writeText(source.textContent).then(() => true, () => false);
  button.nextElementSibling?.remove();
  button.after(element("span", { role: "status" }, isCopied ? " Copied." : " Selected: now copy it."));
}

document.addEventListener("click", ({ target }) => {
  const { file, figure, copy: source } = target.dataset ?? {};
  if (file) save(file, readJson("files")[file]);
  if (figure) save(figure, new XMLSerializer().serializeToString(target.closest("div").querySelector("svg")));
  if (source) copy(target);
});
