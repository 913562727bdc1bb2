// A concordance is built when it is first opened, and a few rows at a time, so that a long page stays quick.
const COLUMNS = ["year", "before", "match", "after", "kind", "figurative", "label", "document", "fields", "use"];
const STEP = 100;
const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) || [];
// The left context sorts by its nearest word first, as in any concordancer.
const SORT_KEYS = [
  (use) => use.year,
  (use) => words(use.before).reverse().join(" "),
  (use) => use.match.toLowerCase(),
  (use) => words(use.after).join(" "),
  (use) => (use.kind === "other" ? -1 : use.figurative ?? -2),
  (use) => use.document,
];

function add(parent, tag, text, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function addRow(body, use) {
  const row = body.insertRow();
  row.title = use.use;
  add(row, "td", use.year);
  add(row, "td", use.before);
  add(add(row, "td", ""), "mark", use.match);
  add(row, "td", use.after);
  const judged = use.kind === "literal" || use.kind === "figurative";
  const basis = use.label ? "your label" : judged ? use.figurative.toFixed(2) : "";
  add(add(row, "td", use.kind, judged ? use.kind : ""), "div", basis, "note");
  add(add(row, "td", use.document, "note"), "div", use.fields);
}

function build(details) {
  const uses = JSON.parse(details.querySelector("script").textContent).map((cells) => {
    const use = Object.fromEntries(COLUMNS.map((name, i) => [name, cells[i]]));
    const text = `${use.before}${use.match}${use.after} ${use.document} ${use.fields} ${use.use}`;
    return { ...use, text: text.toLowerCase().replace(/\s+/g, " ") };
  });
  details.append(document.getElementById("concordance").content.cloneNode(true));
  const [search, kind, from, to] = details.querySelectorAll("input, select");
  const [body, more, heads] = [details.querySelector("tbody"), details.querySelector(".more"), details.querySelectorAll("th")];

  function show(most = STEP) {
    const sought = search.value.trim().toLowerCase();
    const found = uses.filter((use) => use.text.includes(sought) && (!kind.value || use.kind === kind.value)
      && use.year >= (from.value || -Infinity) && use.year <= (to.value || Infinity));
    body.replaceChildren();
    found.slice(0, most).forEach((use) => addRow(body, use));
    details.querySelector("output").textContent = `${found.length} of ${uses.length} uses`;
    more.hidden = found.length <= most;
  }

  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    uses.forEach((use) => { use.key = SORT_KEYS[column](use); });
    uses.sort((a, b) => sign * (typeof a.key === "string" ? a.key.localeCompare(b.key) : a.key - b.key));
    show();
  }));
  heads[0].setAttribute("aria-sort", "ascending");
  details.querySelector(".controls").addEventListener("input", () => show());
  more.addEventListener("click", () => show(3 * body.rows.length));
  show();
}

document.querySelectorAll(".concordance").forEach((details) => {
  details.addEventListener("toggle", () => build(details), { once: true });
});
