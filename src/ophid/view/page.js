// The four columns, and what a click lights in them. All text goes in as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const record = JSON.parse(byId("record").textContent);
const SWITCHES = {
  removed: "Removed lines", memory: "Memory SSA", types: "Types", representations: "Representations", guards: "Guards",
};
const shown = { fn: null, stage: 0, rows: [], file: "", value: null, line: null };

function element(tag, className, data, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  Object.assign(made.dataset, data);
  made.append(...children);
  return made;
}

function fill(id, children, otherwise = "") {
  const all = document.createDocumentFragment();
  for (const child of children) all.append(child);
  byId(id).replaceChildren(children.length ? all : element("div", "empty", {}, otherwise));
}

const valueLink = (id) => element("span", "value", { value: id }, `%${id}`);
const operandsOf = (row) => row.text.split("\0").filter((_, at) => at % 2).map(Number).filter((id) => id !== row.id);

function factsOf(id) {
  const [origin, file, line, register] = shown.fn.values[id] ?? [-1, 0, 0, ""];
  return { origin, file: shown.fn.files[file], line: record.sources[shown.fn.files[file]] ? line : 0, register };
}

// Stages, and what each changed.

function rowsOf(stage) {
  let block;
  return shown.fn.stages[stage][1].map((number) => {
    const [kind, id, text, targets, notes] = shown.fn.rows[number], isBlock = kind === "block";
    if (isBlock) block = id;
    return { kind, id, text, targets, notes, block, isBlock, key: isBlock ? `b${id}` : id, change: "" };
  });
}

// Values keep their numbers for life, so no matching of text is needed. A removed row follows its old neighbour.
function withChanges(rows, earlier) {
  const before = new Map(earlier.map((row) => [row.key, row])), now = new Set(rows.map((row) => row.key));
  const removedAfter = new Map();
  let gone = [];
  for (const row of earlier) {
    if (now.has(row.key)) removedAfter.set(row.key, (gone = []));
    else gone.push({ ...row, change: "removed" });
  }
  return rows.flatMap((row) => {
    const old = before.get(row.key);
    const change = !old ? "added" : old.text !== row.text ? "changed" : old.block !== row.block ? "moved" : "";
    return [{ ...row, change, was: change === "changed" && old.text }, ...(removedAfter.get(row.key) ?? [])];
  });
}

function rowElement(row) {
  const parts = row.text.split("\0").map((part, at) => (at % 2 ? valueLink(part) : part));
  const notes = row.notes.map(([name, words]) => element("span", "note", { switch: name }, words));
  const data = row.isBlock ? { block: row.id } : { value: row.id };
  const made = element("div", `row ${row.kind} ${row.change}`, data, ...parts, ...notes);
  if (row.was) made.title = `was: ${row.was.replace(/\0(\d+)\0/g, "%$1")}`;
  return made;
}

function showStage(stage) {
  shown.stage = Math.max(0, Math.min(stage, shown.fn.stages.length - 1));
  const rows = shown.stage ? withChanges(rowsOf(shown.stage), rowsOf(shown.stage - 1)) : rowsOf(0);
  shown.rows = rows.filter((row) => row.change !== "removed");
  const counts = ["added", "changed", "moved", "removed"]
    .map((change) => [rows.filter((row) => row.change === change).length, change])
    .filter(([count]) => count);
  const name = shown.fn.stages[shown.stage][0];
  byId("stage-title").textContent = shown.stage ? `After ${name}: ${counts.map((each) => each.join(" ")).join(", ")}` : "Input";
  [...byId("stages").children].forEach((button, at) => button.setAttribute("aria-pressed", at === shown.stage));
  fill("ir", rows.map(rowElement));
  fill("graph", [drawGraph(shown.rows.filter((row) => row.isBlock))]);
  light();
}

function showSource(file) {
  byId("file").value = shown.file = file;
  const lines = record.sources[file] ? record.sources[file].split("\n") : [];
  const lineElement = (text, at) => element("div", "row", { line: at + 1 }, element("span", "number", {}, at + 1), text);
  fill("source", lines.map(lineElement), "There is no source to show.");
}

function showFunction(index) {
  const fn = record.functions[index];
  Object.assign(shown, { fn, value: null, line: null });
  fn.heirs = Map.groupBy(Object.keys(fn.values).map(Number), (id) => factsOf(id).origin);
  fill("stages", fn.stages.map(([name], stage) => element("button", "", { stage }, name)));
  const places = Object.keys(fn.values).map(factsOf).filter((facts) => facts.line);
  fill("file", [...new Set(places.map((facts) => facts.file))].map((file) => new Option(file, file)));
  showSource(places[0]?.file);
  const codeElement = ([offset, text, value]) =>
    element("div", "row", { value }, element("span", "number", {}, offset.toString(16)), text);
  fill("code", fn.code.map(codeElement), "None: it was inlined into its callers, or nothing calls it.");
  const lowered = fn.stages.findIndex(([name]) => ["prepare", "lower", "select"].includes(name));
  showStage((lowered < 0 ? fn.stages.length : lowered) - 1);
  const first = byId("source").children[places[0]?.line - 2];
  if (first) byId("source").scrollTop = first.offsetTop - 34;
}

// Lighting.

// The value, those that it took the place of, and those that took its place.
function lineage(id) {
  const family = new Set([id]);
  for (const member of family) for (const heir of shown.fn.heirs.get(member) ?? []) family.add(heir);
  for (let at = factsOf(id).origin; at >= 0; at = factsOf(at).origin) family.add(at);
  return family;
}

function chosenValues() {
  if (shown.value !== null) return lineage(shown.value);
  const isOnLine = (id) => factsOf(id).line === shown.line && factsOf(id).file === shown.file;
  return new Set(Object.keys(shown.fn.values).map(Number).filter(isOnLine));
}

// Its phis are those that take it, and those that it takes if it is one.
function relatives(rows, lit) {
  const users = rows.filter((row) => !row.isBlock && operandsOf(row).some((id) => lit.has(id)));
  const inputs = new Set(rows.filter((row) => row.kind === "phi" && lit.has(row.id)).flatMap(operandsOf));
  const phis = [...users, ...rows.filter((row) => inputs.has(row.id))].filter((row) => row.kind === "phi");
  return { near: new Set(users.map((row) => row.id)), phis: new Set(phis.map((row) => row.id)) };
}

function mark(selector, classOf) {
  for (const node of document.querySelectorAll(selector)) {
    const name = classOf(node.dataset, node);
    if (name) node.classList.add(name);
  }
}

function light(clicked = null) {
  for (const node of document.querySelectorAll(".lit, .near, .its-phi")) node.classList.remove("lit", "near", "its-phi");
  if (shown.value === null && shown.line === null) {
    byId("details").textContent = "Click a value, a source line or a block. The arrow keys step through the passes.";
    return;
  }
  const lit = chosenValues(), none = { near: new Set(), phis: new Set() };
  const [here, last] = [shown.rows, rowsOf(shown.fn.stages.length - 1)].map((rows) => (shown.line ? none : relatives(rows, lit)));
  const classIn = ({ near, phis }, id, isRow) => (lit.has(id) ? "lit" : phis.has(id) ? "its-phi" : isRow && near.has(id) ? "near" : "");
  const place = shown.line ? shown : factsOf(shown.value);
  if (place.line && place.file !== shown.file) showSource(place.file);
  byId("source").children[place.line - 1]?.classList.add("lit");
  mark("#ir [data-value]", ({ value }, node) => classIn(here, Number(value), node.matches(".row")));
  mark("#code [data-value]", ({ value }) => classIn(last, Number(value), true));
  const blocks = Map.groupBy(shown.rows.filter((row) => !row.isBlock), (row) => row.block);
  mark("#graph [data-block]", ({ block }) => {
    const names = blocks.get(Number(block)).map((row) => classIn(here, row.id, true));
    return ["lit", "its-phi", "near"].find((name) => names.includes(name));
  });
  describe(lit, here.phis, place);
  for (const column of document.querySelectorAll(".column")) {
    if (!column.contains(clicked)) reveal(column, column.querySelector(".row.lit, g.lit") ?? column.querySelector(".near"));
  }
}

function describe(lit, phis, place) {
  const part = (...children) => element("span", "", {}, ...children);
  const parts = [part(place.line ? `${place.file}:${place.line}` : "no source line")];
  if (shown.value !== null) {
    const registers = [...new Set([...lit].sort((one, other) => other - one).map((id) => factsOf(id).register))].filter(Boolean);
    parts.unshift(valueLink(shown.value));
    parts.push(part(registers.length ? `in ${registers.join(", ")}` : "in no register of its own"));
    if (phis.size) parts.push(part("phis: ", ...[...phis].slice(0, 30).flatMap((id) => [valueLink(id), " "])));
  }
  fill("details", parts);
}

function reveal(column, node) {
  if (!node) return;
  const frame = column.getBoundingClientRect(), box = node.getBoundingClientRect();
  if (box.top < frame.top || box.bottom > frame.bottom) column.scrollTop += box.top - frame.top - frame.height / 3;
  if (node.matches("g")) column.scrollLeft += box.left - frame.left - frame.width / 2;
}

// Events.

document.addEventListener("click", ({ target }) => {
  const { stage, value, line, block } = target.closest("[data-stage], [data-value], [data-line], [data-block]")?.dataset ?? {};
  if (stage) {
    showStage(Number(stage));
  } else if (value || line) {
    Object.assign(shown, { value: value ? Number(value) : null, line: line ? Number(line) : null });
    light(target);
  } else if (block) {
    Object.assign(shown, { value: null, line: null });
    light();
    for (const node of document.querySelectorAll(`[data-block="${block}"]`)) {
      node.classList.add("lit");
      reveal(node.closest(".column"), node);
    }
  }
});
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.target.matches("select")) return;
  event.preventDefault();
  showStage(shown.stage + step);
});
byId("function").onchange = ({ target }) => showFunction(target.selectedIndex);
byId("file").onchange = ({ target }) => showSource(target.value);

const noted = new Set(record.functions.flatMap((fn) => fn.rows.flatMap((row) => row[4].map(([name]) => name))));
if (record.functions.some((fn) => fn.rows.some(([kind]) => kind === "guard"))) noted.add("guards");
for (const [name, words] of Object.entries(SWITCHES)) {
  if (name !== "removed" && !noted.has(name)) continue;
  const box = Object.assign(document.createElement("input"), { type: "checkbox", id: name, checked: name === "removed" });
  (box.onchange = () => document.body.classList.toggle(`show-${name}`, box.checked))();
  byId("switches").append(element("label", "", {}, box, ` ${words}`));
}
fill("function", record.functions.map((fn) => new Option(fn.name)));
showFunction(0);
