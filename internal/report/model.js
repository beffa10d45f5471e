// Answers questions from the page's data. It touches no element.
const data = JSON.parse(document.getElementById("data").textContent);

// From least to most. "locked" is an agent that has access on paper, and no way to sign in.
const ACCESS = ["none", "locked", "schema", "queries", "read", "write"];
const SHOWS = ["none", "locked", "denied", "schema", "queries", "masked", "visible"];

const lower = (text) => text.toLowerCase();
const reaches = (cell) => cell.access !== "none";

function globOf(pattern) {
  const escaped = lower(pattern).split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
  return escaped.join("[^.]*");
}

const endsIn = (name, short) => ("." + lower(name)).endsWith("." + short);

for (const source of data.sources) {
  source.tables.forEach((table, index) => Object.assign(table, { source, index, columns: table.columns ?? [] }));
}
data.callers.forEach((caller, index) => (caller.index = index));
const allTables = data.sources.flatMap((source) => source.tables);

const reachOf = (caller, source) => source.reaches[source.reachOf[caller.index]];

// A reach holds its cells in runs: cells[i] stands for the tables before ends[i].
function cellIndex(reach, table) {
  let [low, high] = [0, reach.ends.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reach.ends[middle] > table.index) high = middle;
    else low = middle + 1;
  }
  return reach.cells[low];
}

// Agents whose policies are written alike share their cells, which cite the lines of the first. Each gets its own lines back.
function citedFor(caller, source, index) {
  const own = source.citations[caller.index];
  if (!own) return source.cells[index];
  const recite = (key, value) => (key === "why" ? value.replace(/(agent|role) "[^"]*"( at .*?:\d+)?/g, (cited) => own[cited] ?? cited) : value);
  own.cells ??= [];
  return (own.cells[index] ??= JSON.parse(JSON.stringify(source.cells[index]), recite));
}

// cellOf is what a caller can do with a table, and why.
function cellOf(caller, table) {
  const reach = reachOf(caller, table.source);
  if (!reach) return { access: "none", why: caller.sourcesWhy };
  const cell = citedFor(caller, table.source, cellIndex(reach, table));
  if (caller.lockedOut && reaches(cell)) return { ...cell, access: "locked", otherwise: cell.access, why: caller.lockedOut };
  return cell;
}

function countReached(caller) {
  let count = 0;
  for (const source of data.sources) {
    const { ends = [], cells } = reachOf(caller, source) ?? {};
    ends.forEach((end, i) => (count += reaches(source.cells[cells[i]]) ? end - (ends[i - 1] ?? 0) : 0));
  }
  return count;
}

const regexps = new Map();

function ruleCovers(rule, column) {
  if (!rule.regexp) return rule.name === column;
  if (!regexps.has(rule.regexp)) regexps.set(rule.regexp, new RegExp(rule.regexp));
  return regexps.get(rule.regexp).test(lower(column));
}

// columnOf is how much of a column shows in a cell, and why. The column need not be one that the page lists.
function columnOf(cell, column) {
  if (cell.access === "none" || cell.access === "locked") return { shows: cell.access, why: cell.why };
  const rules = (cell.columns ?? []).filter((rule) => ruleCovers(rule, column));
  const denial = rules.find((rule) => rule.shows === "denied");
  if (denial) return { shows: "denied", why: denial.why };
  if (cell.access === "schema") return { shows: "schema", why: cell.why };
  if (cell.access === "queries" && cell.queried?.includes(column) === false) return { shows: "none", why: "no named query reads it, and " + cell.why };
  const mask = rules.find((rule) => rule.shows === "masked");
  if (mask) return mask;
  const note = rules.map((rule) => rule.note).filter(Boolean).join("; ");
  return { shows: cell.access === "queries" ? "queries" : "visible", note, why: rules[0]?.why ?? cell.why };
}

// groupCallers puts together the callers who get the same answer, those with the most access first.
function groupCallers(callers, table, column) {
  const groups = new Map();
  for (const caller of callers) {
    const cell = cellOf(caller, table);
    const answer = column ? columnOf(cell, column) : cell;
    const key = JSON.stringify([answer, cell.filters]);
    if (!groups.has(key)) groups.set(key, { cell, answer, callers: [] });
    groups.get(key).callers.push(caller);
  }
  const rank = ({ answer }) => (column ? SHOWS.indexOf(answer.shows) : ACCESS.indexOf(answer.access));
  return [...groups.values()].sort((a, b) => rank(b) - rank(a));
}

// tallyCallers is groupCallers by the outcome alone.
function tallyCallers(callers, table, column) {
  const order = column ? SHOWS : ACCESS;
  const tally = new Map(order.toReversed().map((outcome) => [outcome, []]));
  for (const caller of callers) {
    const cell = cellOf(caller, table);
    tally.get(column ? columnOf(cell, column).shows : cell.access).push(caller);
  }
  return [...tally].filter(([, members]) => members.length > 0);
}

// A source is open when its tables may have columns that the page does not list.
const isOpen = (source) => source.basis === "config" || source.nested;

// standIns are the rows that speak for a table which no rule names in full.
function standIns(source, name) {
  if (source.basis !== "config") return [];
  const fits = (table) => new RegExp("(^|\\.)" + globOf(table.name.split(".").at(-1)) + "$").test(name);
  return source.tables.filter((table) => table.kind === "default" || (table.kind === "pattern" && fits(table)));
}

function tablesWithFilter(source, query) {
  const matching = source.cells.map((cell) => cell.filters?.some((filter) => lower(filter.text).includes(query)));
  const found = new Set();
  for (const { ends, cells } of source.reaches) {
    ends.forEach((end, i) => {
      if (matching[cells[i]]) source.tables.slice(ends[i - 1] ?? 0, end).forEach((table) => found.add(table));
    });
  }
  return found;
}

// possibleColumns reads a query as the name of a column that an open source may have.
function possibleColumns(source, query) {
  const possible = [];
  for (const dot of query.matchAll(/\./g)) {
    const [name, column] = [query.slice(0, dot.index), query.slice(dot.index + 1)];
    const named = source.tables.filter((table) => endsIn(source.id + "." + table.name, name) || endsIn(name, lower(table.name)));
    possible.push(...named.map((table) => ({ table, column })));
  }
  if (possible.length === 0 && query.includes(".") && source.basis === "config") {
    const dot = query.lastIndexOf(".");
    possible.push(...standIns(source, query.slice(0, dot)).map((table) => ({ table, column: query.slice(dot + 1) })));
  } else if (possible.length === 0) {
    possible.push(...source.tables.map((table) => ({ table, column: query })));
  }
  const listed = ({ table, column }) => table.columns.some(({ name }) => lower(name) === column);
  return possible.filter((guess) => guess.column && !listed(guess));
}

function search(query) {
  const found = { callers: [], tables: [], standIns: [], columns: [], possible: [] };
  found.callers = data.callers.filter((caller) => [caller.id, ...caller.facts].some((text) => lower(text).includes(query)));
  for (const source of data.sources) {
    const filtered = tablesWithFilter(source, query);
    for (const table of source.tables) {
      const full = lower(source.id + "." + table.name);
      if (full.includes(query) || filtered.has(table)) found.tables.push(table);
      for (const { name } of table.columns) {
        const reachesIntoColumn = (full + "." + lower(name)).lastIndexOf(query) + query.length > full.length;
        if (reachesIntoColumn && (full + "." + lower(name)).includes(query)) found.columns.push({ table, column: name });
      }
    }
    if (source.tables.some((table) => endsIn(table.name, query))) continue;
    found.standIns.push(...standIns(source, query));
    if (isOpen(source)) found.possible.push(...possibleColumns(source, query));
  }
  const exact = ({ table, column }) => endsIn(table.name + "." + column, query);
  found.columns.sort((a, b) => exact(b) - exact(a));
  return found;
}
