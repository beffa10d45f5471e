"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const search = document.getElementById("search");
const agentSearch = document.getElementById("agents");

// A fleet has millions of cells, so each source draws this many rows and agents until asked for more.
const STEP = { rows: 200, agents: 50 };
const opened = new Set();

// Names come from configs and databases, so they only ever become text nodes.
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child));
  return element;
}
const small = (text) => text && el("small", {}, text);
const badge = (kind, title = "") => el("span", { className: "badge " + kind, title }, kind === "schema" ? "schema only" : kind);
const contains = (texts, query) => texts.some((text) => text.toLowerCase().includes(query));
const cellsOf = (source, row) => [...new Set(row.cells)].map((index) => source.cells[index]);

function fieldsOf(source, row) {
  const types = new Map((row.fields ?? []).map((field) => [field.name, field.type]));
  for (const cell of cellsOf(source, row)) {
    for (const { text } of cell.columns ?? []) types.set(text, types.get(text) ?? "");
  }
  return types;
}

function matchesInside(source, row, query) {
  const filters = cellsOf(source, row).flatMap((cell) => cell.filters ?? []).map((filter) => filter.text);
  return contains([...fieldsOf(source, row).keys(), ...filters], query);
}

function summaryCell(cell) {
  const columns = cell.columns ?? [];
  const masked = columns.filter((column) => column.masked).length;
  const denied = columns.length - masked;
  const notes = [denied && `${denied} denied`, masked && `${masked} masked`, cell.filters && "rows filtered"];
  return el("td", {}, badge(cell.access, cell.why), small(notes.filter((note) => note).join(", ")));
}

function detailRows(source, row, cells) {
  const line = (heading, content) =>
    el("tr", { className: "detail" }, el("th", { scope: "row" }, heading), cells.map((cell) => el("td", {}, content(cell))));
  const unlessHidden = (content) => (cell) => (cell.access === "none" ? "" : content(cell));
  const lines = [line(el("i", {}, "decided by"), (cell) => small(cell.why))];
  if (cells.some((cell) => cell.filters)) {
    lines.push(line(el("i", {}, "rows"), unlessHidden((cell) =>
      cell.filters?.map((filter) => el("div", {}, el("code", { title: filter.why }, filter.text))) ?? small("all"))));
  }
  for (const [name, type] of fieldsOf(source, row)) {
    lines.push(line([name, " ", small(type)], unlessHidden((cell) => {
      const rule = cell.columns?.find((column) => column.text === name);
      return rule ? badge(rule.masked ? "masked" : "denied", rule.why) : badge("visible");
    })));
  }
  return lines;
}

function tableRow(source, row, callers, startsOpen) {
  const cells = callers.map((i) => source.cells[row.cells[i]]);
  const toggle = el("button", {}, row.name, " ", small(row.kind === "table" ? "" : row.kind));
  const summary = el("tr", {}, el("th", { scope: "row" }, toggle), cells.map(summaryCell));
  let details = [];
  const show = (open) => {
    toggle.setAttribute("aria-expanded", open);
    details.forEach((line) => line.remove());
    details = open ? detailRows(source, row, cells) : [];
    summary.after(...details);
  };
  toggle.onclick = () => {
    const open = details.length === 0;
    open ? opened.add(row) : opened.delete(row);
    show(open);
  };
  return { summary, start: () => show(startsOpen || opened.has(row)) };
}

function heading(source, i) {
  const { id, facts } = data.callers[i];
  const grant = source.grants[i];
  const granted = grant ? [grant.scopes.join(" ") || "no scopes", grant.queries && "queries: " + grant.queries.join(", ")] : ["not given this source"];
  return el("th", { scope: "col" }, id || el("i", {}, "no agent"), [...facts, ...granted].map(small));
}

function section(source, limit = STEP) {
  const query = search.value.trim().toLowerCase();
  const agentQuery = agentSearch.value.trim().toLowerCase();
  const callers = [...data.callers.keys()].filter((i) => contains([data.callers[i].id, ...data.callers[i].facts], agentQuery));
  const named = (row) => contains([source.id, row.name], query);
  const rows = source.rows.filter((row) => named(row) || matchesInside(source, row, query));
  const title = el("h2", {}, source.id, small([source.kind, source.description].filter((text) => text).join(": ")));
  if (rows.length === 0 || callers.length === 0) return el("section", {}, title, el("p", {}, "Nothing matches."));

  const shown = callers.slice(0, limit.agents);
  // A row that was found by what is inside it opens, if there are few.
  const drawn = rows.slice(0, limit.rows).map((row) => tableRow(source, row, shown, !named(row) && rows.length <= 20));
  const table = el("table", {},
    el("thead", {}, el("tr", {}, el("th"), shown.map((i) => heading(source, i)))),
    el("tbody", {}, drawn.map((row) => row.summary)));
  drawn.forEach((row) => row.start());
  const more = (part, total) => total > limit[part] && el("button", {
    className: "more",
    onclick: () => element.replaceWith(section(source, { ...limit, [part]: limit[part] + STEP[part] })),
  }, `Show more ${part} (${limit[part]} of ${total})`);
  const element = el("section", {}, title, el("div", { className: "scroll" }, table), more("rows", rows.length), more("agents", callers.length));
  return element;
}

function draw() {
  document.querySelector("main").replaceChildren(...data.sources.map((source) => section(source)));
}
search.oninput = agentSearch.oninput = draw;
draw();
