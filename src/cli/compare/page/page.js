// Fills the page from its contents. Names and listings enter it only as text nodes.

const byId = (id) => document.getElementById(id);
const { report, metrics, texts, listings, alignments } = JSON.parse(byId("contents").textContent);
const { variants, functions, failures } = report;
const PAGE_ROWS = 12;
const TIME = "time_ms";
const isAlone = variants.length === 1;
const view = { page: 0, row: null };

const variant = () => Number(byId("variant").value);
const metric = () => byId("metric").value;
const [fine, coarse] = [2, 0].map((digits) => new Intl.NumberFormat("en", { maximumFractionDigits: digits }));
const number = (value) => (value < 1000 ? fine : coarse).format(value);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (name) => (name.length > 28 ? `${name.slice(0, 27)}…` : name);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function clickable(made, isCurrent, action) {
  made.tabIndex = 0;
  made.classList.toggle("current", isCurrent);
  made.onclick = action;
  made.onkeydown = (event) => event.key === "Enter" && action();
  return made;
}

function fill(id, headings, rows) {
  byId(id).replaceChildren(element("tr", {}, ...headings.map((text) => element("th", {}, text))));
  for (const row of rows) byId(id).append(row);
}

// The functions that both sides compiled. As in the summary, a figure of zero counts as the least there can be.
function points() {
  const [own, key] = [variant(), metric()];
  const least = key === TIME ? 0.001 : 1;
  return functions.flatMap(({ function: name, figures }, row) => {
    if (!figures[0] || !figures[own]) return [];
    const [first, second] = [figures[0][key], figures[own][key]];
    const [before, after] = [Math.max(first, least), Math.max(second, least)];
    return [{ row, before, after, ratio: after / before, title: `${name}: ${number(first)} → ${number(second)}` }];
  });
}

function showSummary() {
  const rows = variants.map(({ name, options, summary, compared }, index) => {
    const share = compared < functions.length ? `on ${counted(compared, "function")}` : "";
    const notes = [options.join(" "), share].map((text) => element("small", { title: text }, text));
    const cells = metrics.map(([key]) => {
      const { total, ratio, helped, hurt } = summary[key];
      if (index === 0 || compared === 0) return element("td", {}, compared ? number(total) : "–");
      const rounded = ratio.toFixed(3);
      const counts = key === TIME ? "\u00a0" : `${helped} helped, ${hurt} hurt`;
      const mean = element("b", { className: verdict(1, Number(rounded)) }, rounded);
      const cell = element("td", {}, mean, element("small", {}, `${number(total)} in all`), element("small", {}, counts));
      return clickable(cell, index === variant() && key === metric(), () => study(index, key));
    });
    return element("tr", {}, element("td", { title: name }, element("b", {}, name), ...notes), ...cells);
  });
  fill("summary", ["variant", ...metrics.map(([, label]) => label)], rows);
}

function showPlots(all) {
  byId("plots").hidden = isAlone || all.length === 0;
  if (byId("plots").hidden) return;
  const label = byId("metric").selectedOptions[0].text;
  const titles = [0, variant()].map((index) => `${label}, ${shortened(variants[index].name)}`);
  byId("scatter").replaceChildren(scatter(all, titles, view.row, choose));
  byId("curve").replaceChildren(curve(all, view.row, choose));
}

const ORDERS = {
  helped: (a, b) => a.ratio - b.ratio || b.before - a.before,
  hurt: (a, b) => b.ratio - a.ratio || b.before - a.before,
  largest: (a, b) => b.after - a.after,
  source: () => 0,
};

function listed(all) {
  const sought = byId("search").value.toLowerCase();
  const isWanted = ({ row }) =>
    `${functions[row].function}\n${functions[row].file}`.toLowerCase().includes(sought) &&
    !(byId("changed").checked && listings[row][0] === listings[row][variant()]);
  return all.filter(isWanted).sort(ORDERS[byId("order").value]);
}

function functionRow({ row, before, after, ratio }) {
  const { function: name, file, figures } = functions[row];
  const place = element("small", {}, file.split("/").at(-1));
  const cells = metrics.map(([key]) => {
    const [first, second] = [figures[0][key], figures[variant()][key]];
    const text = first === second ? number(first) : `${number(first)} → ${number(second)}`;
    return element("td", { className: isAlone ? "" : key === TIME ? "same" : verdict(first, second) }, text);
  });
  if (!isAlone) cells.unshift(element("td", { className: verdict(before, after) }, element("b", {}, ratio.toFixed(3))));
  const made = element("tr", {}, element("td", { title: `${name}\n${file}` }, name, place), ...cells);
  return clickable(made, row === view.row, () => choose(row));
}

function showFunctions(wanted) {
  const start = view.page * PAGE_ROWS;
  const shown = wanted.slice(start, start + PAGE_ROWS);
  const headings = ["function", ...(isAlone ? [] : ["ratio"]), ...metrics.map(([, label]) => label)];
  fill("functions", headings, shown.map(functionRow));
  byId("range").textContent = shown.length ? `${start + 1}–${start + shown.length} of ${number(wanted.length)}` : "none";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_ROWS >= wanted.length;
}

function showListing() {
  const { row } = view;
  byId("chosen").hidden = byId("listing").hidden = row === null;
  if (row === null) return;
  const sides = isAlone ? [0] : [0, variant()];
  const isSame = !isAlone && listings[row][0] === listings[row][variant()];
  const note = `${functions[row].file}${isSame ? " (the same code)" : ""}`;
  byId("chosen").replaceChildren(functions[row].function, element("small", {}, note));
  const lines = sides.map((side) => texts[listings[row][side]].split("\n").values());
  const rows = [];
  for (const [corresponds, ...counts] of alignments[row][variant()]) {
    for (let at = 0; at < Math.max(...counts); at++) {
      const pair = lines.map((rest, side) => (at < counts[side] ? rest.next().value : null));
      const kinds = corresponds ? Array(2).fill(pair[0] === pair.at(-1) ? "" : "renamed") : ["before", "after"];
      const cells = pair.map((text, side) => element("td", { className: text === null ? "" : kinds[side] }, text ?? ""));
      rows.push(element("tr", {}, ...cells));
    }
  }
  fill("listing", sides.map((side) => variants[side].name), rows);
}

function showFailures() {
  const reports = Map.groupBy(failures, ({ file, error }) => `${file}\n${error}`);
  byId("failures").hidden = failures.length === 0;
  byId("failures").firstChild.textContent = `${counted(failedFiles, "file")} failed`;
  for (const group of reports.values()) {
    const under = element("small", {}, ` under ${group.map((own) => own.variant).join(", ")}`);
    byId("failures").append(element("p", {}, element("b", {}, group[0].file), under), element("pre", {}, group[0].error));
  }
}

function show() {
  const all = points();
  const wanted = listed(all);
  if (!all.some(({ row }) => row === view.row)) view.row = wanted[0]?.row ?? null;
  showSummary();
  showPlots(all);
  showFunctions(wanted);
  showListing();
}

function choose(row) {
  view.row = row;
  show();
  byId("chosen").scrollIntoView({ block: "center", behavior: "smooth" });
}

function restart() {
  Object.assign(view, { page: 0, row: null });
  show();
}

function study(index, key) {
  [byId("variant").value, byId("metric").value] = [index, key];
  restart();
}

function turn(pages) {
  view.page += pages;
  showFunctions(listed(points()));
}

const failedFiles = new Set(failures.map(({ file }) => file)).size;
const failed = failedFiles ? `, of which ${number(failedFiles)} failed` : "";
byId("extent").textContent = `${counted(functions.length, "function")} in ${counted(report.files, "file")}${failed}`;
variants.forEach(({ name }, index) => (isAlone || index > 0) && byId("variant").add(new Option(name, index)));
metrics.forEach(([key, label]) => byId("metric").add(new Option(label, key)));
byId("legend").hidden = byId("changed").parentNode.hidden = isAlone;
byId("order").value = isAlone ? "largest" : "helped";
for (const id of ["metric", "order", "search", "changed"]) byId(id).oninput = restart;
byId("variant").oninput = show;
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
showFailures();
study(variant(), variants[variant()].ranked_by);
