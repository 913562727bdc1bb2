"use strict";
// Everything from the data goes in as a text node or an attribute's value, never as markup.
const byId = (id) => document.getElementById(id);
const atlas = JSON.parse(byId("data").textContent), title = document.title;
const SHOWN = 100, SVG = new Set(["svg", "line", "circle", "rect", "text", "title"]);

function make(tag, attributes, ...children) {
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
// "Melting-Pot", "melting pots" and "meltingpot" are one compound.
const letters = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "").replace(/s$/, "");
const link = (entry) => "#" + encodeURIComponent(entry.compound.replaceAll(" ", "-"));
const percent = (share) => (share == null ? "" : `${Math.round(100 * share)}%`);
const points = (change) => `${change < 0 ? "−" : "+"}${Math.abs(Math.round(100 * change))}`;
const several = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const note = (...children) => make("p", { class: "note" }, children);
const tag = (text, kind = "") => [" ", make("b", { class: `tag ${kind}` }, text)];
const colour = (share) => (share > 0.6 ? "#D55E00" : share < 0.4 ? "#0072B2" : "#777");
const rejected = (entry) => ["not real", "another change"].includes(entry.reading);
const holds = (entry) => entry.within_groups === "holds within groups";
const holdsInSource = (entry) => entry.within_source === "holds within groups";
for (const entry of atlas.entries) entry.key = letters(entry.compound);

// Stricter than the verdict's check by source, which lets a source's groups run together.
const IN_SOURCE = {
  "holds within groups": ` The change holds within one ${atlas.by} of one source too.`,
  "explained by groups": ` Within one ${atlas.by} of one source, little of the change is left.`,
  "cannot be told apart": ` It cannot be shown within one ${atlas.by} of one source, so it may come from other writers and subjects.`,
};
const FILTERS = {
  "every compound": () => true,
  "changes read as real": (entry) => entry.reading === "real",
  ...(atlas.by && { [`real, and holding within ${atlas.by}`]: (entry) => entry.reading === "real" && holds(entry) }),
  ...(atlas.entries.some(holdsInSource) && { "real, and holding within one source": (entry) => entry.reading === "real" && holdsInSource(entry) }),
  "turned figurative": (entry) => entry.verdict === "turned figurative" && !rejected(entry),
  "turned literal": (entry) => entry.verdict === "turned literal" && !rejected(entry),
  "changes that reading rejected": rejected,
  "explained by groups": (entry) => entry.verdict === "explained by groups",
  "in doubt": (entry) => entry.in_doubt,
  "not tested": (entry) => entry.verdict === "not tested",
  "figurative, no change found": (entry) => entry.throughout?.endsWith("figurative"),
  "mixed, no change found": (entry) => entry.throughout === "mixed",
  "literal, no change found": (entry) => entry.throughout?.endsWith("literal"),
};
const alphabet = (a, b) => a.key.localeCompare(b.key, "en");
const ORDERS = {
  "clearest first": (a, b) => rejected(a) - rejected(b) || (a.rank ?? 1e9) - (b.rank ?? 1e9) || alphabet(a, b),
  "A to Z": alphabet,
  "by date of change": (a, b) => (a.year ?? 1e9) - (b.year ?? 1e9),
  "commonest first": (a, b) => b.uses - a.uses,
};

function tags(entry) {
  const reading = { real: ["read: real", "good"], "not read": ["not read"] }[entry.reading] ?? [`read: ${entry.reading}`, "bad"];
  return [
    entry.reading && tag(...reading),
    holds(entry) && !rejected(entry) && tag(`holds within ${atlas.by}`),
    entry.confounder && !rejected(entry) && (entry.year == null ? tag(`explained by ${entry.confounder}`, "bad") : tag(`may be ${entry.confounder}`)),
    entry.in_doubt && tag("in doubt", "bad"),
    holdsInSource(entry) && !rejected(entry) && tag("holds within one source", "good"),
    entry.evidence === "weak" && tag("weak evidence"),
  ];
}

function plot(entry, width, full) {
  const [left, right, top, bottom] = full ? [40, width - 16, 12, 202] : [3, width - 3, 4, 30];
  const [first, last] = atlas.span, height = full ? 310 : 34;
  const x = (year) => left + ((right - left) * (year - first)) / (last - first), y = (share) => bottom - (bottom - top) * share;
  const line = (x1, x2, y1, y2, stroke, more) => make("line", { x1, x2, y1, y2, stroke, ...more });
  const parts = (full ? [0, 0.5, 1] : [0, 1]).map((share) => [
    line(left, right, y(share), y(share), "#e4e4e4"),
    full && make("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  if (entry.year != null && !rejected(entry)) {
    const band = { x: x(entry.year_low), width: x(entry.year_high + 1) - x(entry.year_low), y: top, height: bottom - top };
    parts.push(make("rect", { ...band, fill: "#0000000f" }), line(x(entry.year), x(entry.year), top, bottom, "#333"));
    const end = entry.curve.at(-1)[0] + atlas.width;
    const sides = [[entry.curve[0][0], entry.year, entry.document_share_before], [entry.year, entry.year_back ?? end, entry.document_share_after]];
    if (entry.year_back != null) sides.push([entry.year_back, end, entry.share_back]);
    if (full) parts.push(sides.map(([from, to, share]) => line(x(from), x(to), y(share), y(share), "#333", { "stroke-dasharray": 4 })));
  }
  const most = Math.max(...entry.curve.map((row) => row[2] ?? 0)), step = x(first + atlas.width) - left;
  for (const [start, uses, rate, counted, share, low, high] of entry.curve) {
    const middle = x(start + atlas.width / 2), bar = (50 * (rate ?? 0)) / (most || 1);
    if (full) parts.push(make("rect", { x: middle - 0.4 * step, width: 0.8 * step, y: 288 - bar, height: bar, fill: "#bbb" }));
    if (share == null) continue;
    if (full) parts.push(line(middle, middle, y(low), y(high), colour(share), { opacity: 0.3 }));
    const r = (full ? Math.min(2.4, step / 7) : 1.3) * Math.min(counted, 30) ** (full ? 0.4 : 0.3);
    parts.push(make("circle", { cx: middle, cy: y(share), r, fill: colour(share) }, full && make("title", {}, `${start}: ${percent(share)} of ${counted}; ${several(uses, "use")}`)));
  }
  if (full) {
    const gap = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((years) => x(first + years) - left > 45);
    for (let year = Math.ceil(first / gap) * gap; year < last; year += gap) parts.push(make("text", { x: x(year), y: 304, "text-anchor": "middle" }, `${year}`));
    parts.push(make("text", { x: left, y: 232 }, `uses per million words, up to ${most.toFixed(2)}`), line(left, right, 288, 288, "#999"));
  }
  return make("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `The share of figurative uses of ${entry.compound} over time` }, parts);
}

function gist(entry) {
  if (entry.verdict === "not tested") return `not tested; ${percent(entry.share)} figurative in a first look`;
  if (entry.year == null) return entry.throughout ? `${entry.throughout}; ${entry.verdict}` : entry.verdict;
  const claim = `${entry.verdict} around ${entry.year}${entry.year_back == null ? "" : `, and back around ${entry.year_back}`}`;
  return rejected(entry) ? make("s", {}, claim) : claim;
}

let shown = SHOWN;
function showList() {
  const query = letters(byId("query").value), filter = FILTERS[byId("filter").value], order = ORDERS[byId("order").value];
  const found = atlas.entries.filter((entry) => entry.key.includes(query) && filter(entry));
  found.sort((a, b) => (b.key === query) - (a.key === query) || order(a, b));
  byId("rows").replaceChildren(...found.slice(0, shown).map((entry) => make("li", {},
    make("a", { href: link(entry) }, make("em", {}, entry.compound), plot(entry, 190), make("span", {}, gist(entry), tags(entry))))));
  byId("count").textContent = `${several(found.length, "compound")}.`;
  byId("more").hidden = found.length <= shown;
  const rare = query ? atlas.rare.filter(([name]) => letters(name).includes(query)) : [];
  byId("rare").textContent = rare.length
    ? `Sought, but not in ${atlas.least} documents of several years: ${rare.map(([name, uses]) => `${name} (${several(uses, "use")})`).join(", ")}.`
    : found.length ? "" : "Nothing here fits. The command “compound-drift history” follows any other compound.";
}

function table(head, rows) {
  const cells = (name, row) => make("tr", {}, row.map((cell) => make(name, {}, `${cell}`)));
  return make("div", { class: "wide" }, make("table", {}, make("thead", {}, cells("th", head)), make("tbody", {}, rows.map((row) => cells("td", row)))));
}

function groups(entry) {
  const year = entry.year ?? entry.shift_year, changed = year != null;
  const later = entry.year_back == null ? [`from ${year}`] : [`${year}–${entry.year_back - 1}`, `from ${entry.year_back}`];
  const sides = changed ? [`before ${year}`, ...later] : ["figurative"];
  const within = entry.within_change == null
    ? `Too few works of any one ${atlas.by} lie on both sides of the date to compare them.`
    : `Within ${atlas.by} the share changes by ${points(entry.within_change)} points (95% interval ${points(entry.within_low)} to ${points(entry.within_high)}), ` +
      `against ${points(entry.document_share_after - entry.document_share_before)} over all works.`;
  return [
    make("h3", {}, `By ${atlas.by}`), changed && make("p", {}, within, IN_SOURCE[entry.within_source]),
    table([atlas.by, "years", ...sides], entry.groups.map(([name, first, last, ...shares]) => [
      name, `${first}–${last}`, ...shares.slice(changed ? 1 : 0).map(([uses, share]) => (uses ? `${percent(share)} of ${uses}` : "none"))])),
  ];
}

function quotation([year, before, match, after, figurative, source, cited]) {
  const kind = figurative > 0.5 ? "figurative" : "literal", credit = atlas.sources[source].filter(Boolean).join(", ");
  return make("li", {}, make("b", {}, `${year} `), before, make("mark", {}, match), after,
    make("span", { class: "note" }, make("span", { class: kind }, `judged ${kind}`), ` (${figurative.toFixed(2)}) · ${cited}`, credit && ` · ${credit}`));
}

function showEntry(entry) {
  const place = byId("entry");
  const reading = entry.reading === "not read"
    ? make("p", { class: "limit" }, "Nobody has read this change, so read the sentences before you rely on it.")
    : entry.reading && make("p", { class: rejected(entry) ? "limit" : "" },
      make("strong", {}, `Read by ${entry.reader}: ${entry.reading}. `), entry.reason, rejected(entry) && " The judge's verdict below is not a finding.");
  const finding = make("p", { class: `finding ${rejected(entry) ? "rejected" : ""}` }, "The judge: ", entry.sentence);
  const missed = entry.year == null ? "most changes are missed. The judge can also misread a whole compound, so read the sentences" : "the date is rough";
  place.replaceChildren(make("div", {},
    make("a", { href: "#" }, "← all compounds"), make("h2", {}, make("em", {}, entry.compound)), make("p", {}, tags(entry)),
    rejected(entry) ? [reading, finding] : [finding, reading],
    entry.evidence === "weak" && note(`Weak evidence: this rests on ${several(entry.works, "independent work")}, and with so few ${missed}.`),
    plot(entry, Math.min(place.clientWidth, 1000), true),
    note("Dots are the share of figurative uses, larger for more uses. Their bars are 95% intervals, which allow for the judge's errors.",
      entry.year != null && !rejected(entry) && " The band is the date's 95% interval, and the dashes are the shares by work before and after."),
    make("details", {}, make("summary", {}, "The curve as a table"), table(["from", "uses", "per million", "counted", "figurative", "95% interval"],
      entry.curve.map(([start, uses, rate, counted, share, low, high]) => [start, uses, rate?.toFixed(2) ?? "", counted, percent(share), share == null ? "" : `${percent(low)}–${percent(high)}`]))),
    entry.groups.length > 0 && groups(entry),
    Object.entries(entry.quotations).map(([heading, uses]) => [make("h3", {}, heading), make("ul", {}, uses.map(quotation))]),
    entry.withheld > 0 && note(`Sources that may not be quoted have ${entry.withheld} of the uses that were counted. `, make("a", { href: "#/about" }, "Sources and terms")),
    entry.in_training && note("The judge was trained on model-labelled uses of this compound, which may include some of these."),
    make("h3", {}, "To cite"),
    note(`“${entry.compound}”. ${title}. compound-drift; corpus digest ${atlas.digest.slice(0, 12)}. `, make("a", { href: link(entry) }, "Link to this entry")),
  ));
}

let listPlace = 0;
function route() {
  if (!byId("list").hidden) listPlace = scrollY;
  // Read as a query's value, in which a stray % is no error.
  const about = location.hash === "#/about", asked = about ? "" : new URLSearchParams(`q=${location.hash.slice(1)}`).get("q");
  const fitting = asked ? atlas.entries.filter((each) => each.key === letters(asked)) : [];
  const entry = fitting.find((each) => link(each) === location.hash) ?? fitting[0];
  if (asked && !entry) byId("query").value = asked.replaceAll("-", " ");
  [byId("list").hidden, byId("entry").hidden] = [Boolean(entry), !entry];
  byId("about").hidden = Boolean(entry);
  document.title = entry ? `${entry.compound} · ${title}` : title;
  entry ? showEntry(entry) : showList();
  about ? byId("about").scrollIntoView() : scrollTo(0, asked ? 0 : listPlace);
}

for (const [id, choices] of [["filter", FILTERS], ["order", ORDERS]]) byId(id).append(...Object.keys(choices).map((name) => new Option(name)));
for (const id of ["query", "filter", "order"]) byId(id).addEventListener("input", () => { shown = SHOWN; showList(); });
byId("more").addEventListener("click", () => { shown += 4 * SHOWN; showList(); });
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
