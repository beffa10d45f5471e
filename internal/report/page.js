// Keeps the address, the two inputs and the view in step. The address alone says what is shown, so Back and links work.
const main = document.querySelector("main");
const searchInput = document.getElementById("search");
const agentInput = document.getElementById("agent");

const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function viewOf(place) {
  const caller = data.callers.find(({ id }) => id === place.agent);
  const table = allTables.find(({ source, name }) => source.id === place.source && name === place.table);
  const query = place.q?.trim();
  if (place.agent && !caller) return [heading("There is no agent ", el("em", {}, place.agent))];
  if (table && place.column) return columnView(table, place.column, caller);
  if (table) return tableView(table, caller);
  if (query || place.table) return searchView(query || place.table, caller);
  return caller ? callerView(caller, place.hidden) : overview();
}

function draw() {
  const place = currentPlace();
  if (searchInput.value !== (place.q ?? "")) searchInput.value = place.q ?? "";
  agentInput.value = place.agent ?? "";
  main.replaceChildren(el("div", {}, viewOf(place)));
}

// Typing is one step in the history, however many keys it takes.
searchInput.oninput = () => {
  const place = currentPlace();
  const step = place.q ? "replaceState" : "pushState";
  history[step](null, "", addressOf({ agent: place.agent, q: searchInput.value }));
  draw();
};

agentInput.append(...data.callers.map(({ id }) => el("option", { value: id }, id)));
agentInput.onchange = () => {
  history.pushState(null, "", addressOf({ ...currentPlace(), agent: agentInput.value, hidden: "" }));
  draw();
};

// A link that is followed goes with its view, so the focus moves to the new view's heading.
main.onclick = (event) => {
  const followed = event.target.closest("a");
  if (!followed || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", followed.hash || "#");
  draw();
  scrollTo(0, 0);
  main.querySelector("h2").focus();
};

addEventListener("popstate", draw);
addEventListener("pageshow", draw);

// Paper has no buttons, so every row is drawn. Lists of names stay folded: with a fleet they would run to a million.
addEventListener("beforeprint", () => main.querySelectorAll(".more").forEach((more) => more.fill()));
draw();
