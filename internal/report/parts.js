// The pieces that the views are made of.

// Names come from configs and databases, so they only ever become text nodes.
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const small = (text) => text && el("small", {}, text);
const note = (text) => el("p", { className: "note" }, text);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const commas = (items) => items.flatMap((item, i) => (i > 0 ? [", ", item] : [item]));

const WORDS = { schema: "schema only", queries: "named queries only", locked: "cannot sign in" };
const badge = (kind) => el("span", { className: "badge " + kind }, WORDS[kind] ?? kind);

// A place is what the address says after its #: agent, q, source, table, column and hidden.
function addressOf(place) {
  return "#" + new URLSearchParams(Object.entries(place).filter(([, value]) => value));
}
const link = (place, ...children) => el("a", { href: addressOf(place) }, ...children);
const tablePlace = (table, caller) => ({ agent: caller?.id, source: table.source.id, table: table.name });

function tableLink(table, caller) {
  const about = [data.sources.length > 1 && table.source.id, table.kind !== "table" && table.kind];
  return [link(tablePlace(table, caller), table.name), " ", small(about.filter(Boolean).join(", "))];
}

function columnLink({ table, column }, caller) {
  return [link({ ...tablePlace(table, caller), column }, table.name + "." + column), " ", small(data.sources.length > 1 && table.source.id)];
}

// callerLinks names a few callers, and folds the rest. Each link keeps the place, so it leads to that caller's answer.
function callerLinks(callers, place) {
  const few = 8;
  const links = (some) => commas(some.map((caller) => link({ ...place, agent: caller.id }, caller.id)));
  if (callers.length <= few) return links(callers);
  const rest = el("details", {}, el("summary", {}, `and ${callers.length - few} more`));
  rest.ontoggle = () => rest.children.length === 1 && rest.append(...links(callers.slice(few)));
  return [links(callers.slice(0, few)), " ", rest];
}

// whoHas says who has which outcome on a table or one of its columns. Those with nothing are only counted.
function whoHas(table, column) {
  const place = { ...tablePlace(table), column };
  return tallyCallers(data.callers, table, column).map(([outcome, callers]) => {
    const who = outcome === "none" ? small(counted(callers.length, "caller")) : callerLinks(callers, place);
    return el("div", {}, badge(outcome), " ", who);
  });
}

const because = (content, why) => el("div", {}, content, why && [" ", small(why)]);

// accessOf words a cell in full, each restriction with its line.
function accessOf(cell, { withColumns = true } = {}) {
  const columnRule = (rule) => because([rule.shows !== "visible" && [badge(rule.shows), " "], el("code", {}, rule.name), rule.note && " " + rule.note], rule.why);
  return [
    because([badge(cell.access), cell.otherwise && [" else ", badge(cell.otherwise)]], cell.why),
    cell.limits?.map((limit) => because(limit.text, limit.why)),
    rowFiltersOf(cell),
    cell.queried && because(["they read ", el("code", {}, cell.queried.join(", ") || "no column")]),
    withColumns && cell.columns?.map(columnRule),
  ];
}

const rowFiltersOf = (cell) => cell.filters?.map((filter) => because(["rows where ", el("code", {}, filter.text)], filter.why));

function visibilityOf(cell, column) {
  const answer = columnOf(cell, column);
  const seesValues = SHOWS.indexOf(answer.shows) >= SHOWS.indexOf("queries");
  return [because([badge(answer.shows), answer.note && " " + answer.note], answer.why), seesValues && rowFiltersOf(cell)];
}

function briefly(cell) {
  const count = (shows) => cell.columns?.filter((rule) => rule.shows === shows).length;
  const notes = [count("denied") && `${count("denied")} denied`, count("masked") && `${count("masked")} masked`, cell.filters && "rows filtered"];
  return [badge(cell.access), " ", small(notes.filter(Boolean).join(", "))];
}

const STEP = 200;

// listing is a titled table that draws its rows in steps. How many it shows is kept in the history, for Back.
function listing(title, headings, items, cellsOf) {
  if (items.length === 0) return null;
  const body = el("tbody");
  const more = el("button", { className: "more" });
  const rowOf = (item) => {
    const [first, ...rest] = cellsOf(item);
    const cells = rest.map((content) => el("td", {}, content));
    cells.forEach((cell, i) => (cell.dataset.label = headings.length > 2 ? headings[i + 1] : ""));
    return el("tr", {}, el("th", { scope: "row" }, first), cells);
  };
  const showUpTo = (count) => {
    items.slice(body.rows.length, count).forEach((item) => body.append(rowOf(item)));
    more.textContent = `Show more (${body.rows.length} of ${items.length})`;
    more.hidden = body.rows.length === items.length;
  };
  more.onclick = () => {
    const next = body.rows.length;
    showUpTo(next + STEP);
    history.replaceState({ ...history.state, [title]: body.rows.length }, "");
    body.rows[next].querySelector("a")?.focus({ preventScroll: true });
  };
  more.fill = () => showUpTo(items.length);
  showUpTo(history.state?.[title] ?? STEP);
  const head = el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading))));
  return el("section", {}, el("h3", {}, title, " ", small(items.length.toLocaleString("en"))), el("table", {}, head, body), more);
}
