"use strict";

// Everything that the server sends is put on the page as text, through element().

const rowsAtOnce = 200;
const refreshMs = 5000;
const api = location.pathname.replace(/\/$/, "") + "/requests";
const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

class SignedOut extends Error {}

async function call(path, body) {
  const response = await fetch(api + path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: {"Authorization": "Bearer " + sessionStorage.token, "Content-Type": "application/json"},
  }).catch(() => { throw new Error("The gateway cannot be reached."); });
  const answer = await response.json().catch(() => ({message: `The gateway answered with status ${response.status}.`}));
  if (response.ok) return answer;
  const tokenRefused = response.headers.has("WWW-Authenticate") && response.status < 500;
  throw tokenRefused ? new SignedOut(answer.message) : new Error(answer.message);
}

function report(error) {
  if (error instanceof SignedOut) signOut();
  byId("notice").textContent = "";
  byId("problem").textContent = error.message;
  byId("problem").scrollIntoView({block: "nearest"});
}

function reveal(view) {
  for (const id of ["sign-in", "list", "request"]) byId(id).hidden = id !== view;
  byId("account").hidden = view === "sign-in";
  byId(view).querySelector(view === "sign-in" ? "input" : "h1").focus();
}

function signOut() {
  sessionStorage.removeItem("token");
  for (const id of ["requests", "facts", "changes", "notice", "problem"]) byId(id).replaceChildren();
  listed = "";
  reveal("sign-in");
}

const count = n => n === 1 ? "1 row" : n.toLocaleString("en") + " rows";
const when = time => new Date(time).toLocaleString([], {dateStyle: "medium", timeStyle: "short"});

function headline(request) {
  const names = [request.agent, request.subject].filter(Boolean);
  const asker = names.length === 2 ? `${names[0]}, for ${names[1]},` : names[0] || "The caller without an agent";
  return `${asker} asks to change ${count(request.rows)} in ${request.source}`;
}

// The list

let listed = ""; // the ids on show; drawing them again would lose the focus

async function loadList() {
  const {approver, requests} = await call("");
  byId("approver").textContent = approver;
  byId("none").hidden = requests.length > 0;
  document.title = (requests.length ? `(${requests.length}) ` : "") + "Approvals · mcpolyglot";
  const ids = requests.map(request => request.id).join();
  if (ids === listed) return;
  listed = ids;
  const focused = document.activeElement.hash;
  byId("requests").replaceChildren(...requests.map(request => {
    const link = element("a", "", element("b", "", headline(request)),
      element("span", "faint", `${request.tool} · asked ${when(request.created)}`));
    link.href = "#" + encodeURIComponent(request.id);
    return element("li", "", link);
  }));
  [...byId("requests").querySelectorAll("a")].find(link => link.hash === focused)?.focus();
}

// One request

let shown; // the request that the buttons decide on

function definitions(pairs) {
  return pairs.filter(([, text]) => text).flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]);
}

function showRequest(request) {
  shown = request;
  byId("request").querySelector("h1").textContent = headline(request);
  const pending = request.status === "pending";
  byId("facts").replaceChildren(...definitions([
    ["Status", pending ? "" : request.status],
    ["Decided by", [request.approver, request.approverSubject].filter(Boolean).join(": ")],
    ["Reason", request.reason],
    ["Passes the cap", request.limit],
    ["Tool", request.tool],
    ["Asked", `${when(request.created)}, good until ${when(request.expires)}`],
    ["Request", request.id],
  ]));
  const changes = request.changes;
  byId("changes").replaceChildren(...changes.map((change, i) => changeSection(change, changes.length > 1 ? `${i + 1}. ` : "")));
  byId("decision").hidden = !pending;
  byId("reason").value = "";
  byId("approve").textContent = "Approve " + count(request.rows);
}

function changeSection(change, number) {
  const title = `${number}${change.verb.toUpperCase()} ${change.table}` + (change.columns ? `: ${count(change.affected)}` : "");
  const section = element("section", "", element("h2", "", title), element("pre", "", change.statement),
    element("dl", "values", ...definitions((change.values ?? []).map(value => [value.name, value.text]))));
  const note = (className, text) => section.append(element("p", className, text));
  if (change.indirect) note("warning", `Cascades and triggers change ${count(change.indirect)} more, which are not shown.`);
  if (change.omitted) note("warning", `The last ${count(change.omitted)} are too much to show. Your approval covers them too.`);
  if (change.rows) section.append(...rowTable(change, title));
  if (change.unsettled) note("faint", `Worked out anew when it commits, so not exactly as shown: ${change.unsettled.join(", ")}.`);
  if (change.rows?.some(row => !row.before)) note("faint", "Ids and defaults that the database fills in will be new when it commits.");
  return section;
}

const differs = (row, i) => !row.before || !row.after || row.before[i] !== row.after[i] || row.veiled?.includes(i);

// columnOrder puts the columns that change right after the first, where a narrow screen shows them.
function columnOrder(change) {
  const changes = i => change.rows.some(row => row.before && row.after && differs(row, i));
  const rest = change.columns.map((_, i) => i).slice(1);
  return [0, ...rest.filter(changes), ...rest.filter(i => !changes(i))];
}

function rowTable(change, title) {
  const order = columnOrder(change);
  const heads = order.map(i => Object.assign(element("th", "", change.columns[i]), {scope: "col"}));
  const table = element("table", "", element("thead", "", element("tr", "", element("th", "", "Row"), ...heads)));
  const scroll = Object.assign(element("div", "scroll", table), {tabIndex: 0, role: "region", ariaLabel: title});
  const more = Object.assign(element("button", ""), {type: "button"});
  more.onclick = () => {
    const drawn = table.tBodies.length;
    table.append(...change.rows.slice(drawn, drawn + (drawn ? 10 * rowsAtOnce : rowsAtOnce)).map(row => rowGroup(row, order)));
    const left = change.rows.length - table.tBodies.length;
    more.textContent = `Show more (${count(left)} left)`;
    if (left === 0 && drawn > 0) scroll.focus();
    more.hidden = left === 0;
  };
  more.onclick();
  return [scroll, more];
}

// rowGroup gives a changed row two lines, and a new or deleted row one.
function rowGroup(row, order) {
  const {before, after} = row;
  const line = (label, cells, mark) => element("tr", "", Object.assign(element("th", "", label), {scope: "row"}),
    ...order.map(i => differs(row, i) ? element("td", "", element(mark, "", cells[i])) : element("td", "same", element("span", "", cells[i]))));
  if (!before) return element("tbody", "", line("new", after, "ins"));
  if (!after) return element("tbody", "", line("deleted", before, "del"));
  return element("tbody", "", line("before", before, "del"), line("after", after, "ins"));
}

async function decide(verb, done) {
  const request = shown;
  byId("approve").disabled = byId("deny").disabled = true;
  try {
    await call(`/${encodeURIComponent(request.id)}/${verb}`, {reason: byId("reason").value.trim()});
    history.pushState(null, "", location.pathname);
    await route();
    byId("notice").textContent = done;
  } catch (error) {
    report(error);
  }
  byId("approve").disabled = byId("deny").disabled = false;
}

// Moving about

async function route() {
  byId("notice").textContent = byId("problem").textContent = "";
  if (!sessionStorage.token) return reveal("sign-in");
  const hash = location.hash;
  try {
    await loadList();
    const request = hash && await call("/" + encodeURIComponent(hash.slice(1)));
    if (hash !== location.hash) return; // the person has moved on meanwhile
    if (request) showRequest(request);
    reveal(request ? "request" : "list");
  } catch (error) {
    reveal("list");
    report(error);
  }
}

byId("sign-in").onsubmit = event => {
  event.preventDefault();
  // A header cannot carry other characters, and no token has them.
  sessionStorage.token = byId("token").value.replace(/[^!-~]/g, "") || "-";
  byId("token").value = "";
  route();
};
byId("sign-out").onclick = signOut;
byId("approve").onclick = () => decide("approve", "Approved. It is written when the agent repeats its call.");
byId("deny").onclick = () => decide("deny", "Denied. Nothing is written.");
addEventListener("hashchange", route);
setInterval(() => {
  if (!byId("list").hidden) loadList().catch(report);
}, refreshMs);
route();
