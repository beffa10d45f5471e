// Each view answers one question, and returns the children of <main>.

const heading = (...children) => el("h2", { tabIndex: -1 }, ...children);

// Up to this many callers, a list of tables has a column for each.
const MATRIX_CALLERS = 6;

function tableListing(title, tables, caller) {
  if (caller) return listing(title, ["Table", "Access"], tables, (table) => [tableLink(table, caller), accessOf(cellOf(caller, table))]);
  if (data.callers.length > MATRIX_CALLERS) return listing(title, ["Table", "Who reaches it"], tables, (table) => [tableLink(table), whoHas(table)]);
  const headings = ["Table", ...data.callers.map(({ id }) => id)];
  return listing(title, headings, tables, (table) => [tableLink(table), ...data.callers.map((each) => briefly(cellOf(each, table)))]);
}

function columnListing(title, columns, caller) {
  return listing(title, ["Column", caller ? "Shows" : "Who sees it"], columns, (item) => [
    [columnLink(item, caller), item.type && [" ", small(item.type)]],
    caller ? visibilityOf(cellOf(caller, item.table), item.column) : whoHas(item.table, item.column),
  ]);
}

function callerListing(callers) {
  return listing("Agents", ["Agent", "Reaches"], callers, (caller) => [
    link({ agent: caller.id }, caller.id),
    [caller.lockedOut ? badge("locked") : counted(countReached(caller), "table"), " ", small(caller.facts.join("; "))],
  ]);
}

function overview() {
  const tables = data.sources.map((source) => {
    const title = `${source.id} (${[source.kind, source.description].filter(Boolean).join(": ")})`;
    return tableListing(title, source.tables) ?? note(title + " has no table.");
  });
  return [heading("Everything"), callerListing(data.callers), tables];
}

function callerView(caller, showsHidden) {
  const reached = allTables.filter((table) => reaches(cellOf(caller, table)));
  const hidden = allTables.filter((table) => !reaches(cellOf(caller, table)));
  const queries = data.sources.flatMap((source) => (reachOf(caller, source)?.queries ?? []).map((query) => ({ source, ...query })));
  const sourceRow = (source) => {
    const reach = reachOf(caller, source);
    if (!reach) return [source.id, because(badge("none"), caller.sourcesWhy)];
    return [source.id, because(reach.tools.join(", ") || "no built-in tool", "scopes: " + (reach.scopes.join(" ") || "none"))];
  };
  const queryRow = (query) => [`${query.source.id}.${query.name}`, because(el("code", {}, query.sql), query.why)];
  const toHidden = link({ agent: caller.id, hidden: "1" }, `Show the ${counted(hidden.length, "table")} that it cannot reach, and why`);
  return [
    heading("What ", el("em", {}, caller.id), showsHidden ? " cannot reach" : " can reach"),
    note([...caller.facts, caller.at].filter(Boolean).join("; ")),
    caller.lockedOut && el("p", {}, badge("locked"), ` ${caller.lockedOut}. Only someone who can start the server, with serve --agent, can act as it.`),
    data.sources.map((source) => reachOf(caller, source)?.faults?.map((fault) => el("p", {}, badge("fault"), ` ${fault.text} `, small(fault.why)))),
    showsHidden
      ? tableListing("Out of reach", hidden, caller)
      : [
          tableListing("Tables", reached, caller) ?? el("p", {}, "It reaches no table."),
          hidden.length > 0 && el("p", {}, toHidden),
          listing("Tools", ["Source", "Tools"], data.sources, sourceRow),
          listing("Named queries", ["Query", "Statement"], queries, queryRow),
        ],
  ];
}

const openNote = (table) => isOpen(table.source) && note(`It may have columns that are not listed. Search for ${table.name}.NAME to see who could read one.`);

function tableView(table, caller) {
  const columns = table.columns.map(({ name, type }) => ({ table, column: name, type }));
  const title = [el("em", {}, table.name), " ", small(table.source.id)];
  if (caller) {
    return [
      heading(link({ agent: caller.id }, caller.id), " and ", title),
      el("div", { className: "answer" }, accessOf(cellOf(caller, table), { withColumns: isOpen(table.source) })),
      el("p", {}, link(tablePlace(table), "Show every agent")),
      columnListing("Columns", columns, caller),
      openNote(table),
    ];
  }
  const groups = groupCallers(data.callers, table);
  return [
    heading("Who reaches ", title),
    listing("Answers", ["Agents", "Access"], groups, (group) => [callerLinks(group.callers, tablePlace(table)), accessOf(group.cell)]),
    columnListing("Columns", columns),
    openNote(table),
  ];
}

function columnView(table, column, caller) {
  const place = { ...tablePlace(table), column };
  const groups = groupCallers(caller ? [caller] : data.callers, table, column);
  const listed = table.columns.some(({ name }) => name === column);
  return [
    heading("Who sees ", link(tablePlace(table, caller), table.name), ".", el("em", {}, column), " ", small(table.source.id)),
    !listed && note("This page does not know whether the column exists. If it does, this holds."),
    listing("Answers", ["Agents", "Shows"], groups, (group) => [callerLinks(group.callers, place), visibilityOf(group.cell, column)]),
    caller && el("p", {}, link(place, "Show every agent")),
  ];
}

function searchView(query, caller) {
  const found = search(lower(query));
  const sections = [
    !caller && callerListing(found.callers),
    tableListing("Tables", found.tables, caller),
    columnListing("Columns", found.columns, caller),
    columnListing("If there is such a column", found.possible, caller),
    tableListing("If there is such a table", found.standIns, caller),
  ].filter(Boolean);
  const title = heading("Results for ", el("em", {}, query), caller && [", as ", link({ agent: caller.id }, caller.id), " sees them"]);
  return [title, sections.length > 0 ? sections : el("p", {}, "No agent, table, column or row filter has that in its name.")];
}
