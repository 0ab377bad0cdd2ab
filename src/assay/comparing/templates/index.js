// Sorting, filtering, charts and ticking. The page can be read without them.
const SCORES_AT_FIRST = 3;
const MOST_CHARTS = 6;
const MOST_CATEGORIES = 12;

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const textOf = (element) => element?.textContent.trim() ?? "";
const numberOf = (text) => (text === "" ? NaN : Number(text));
const valueOf = (cell) => cell.dataset.value ?? textOf(cell);
const blocks = all(".block");

// All that the reader has chosen. It is kept in the history, so going back restores it.
const state = history.state ?? { filter: "", ticked: [], sorted: {}, shown: {} };

function change(choices) {
  Object.assign(state, choices);
  history.replaceState(state, "");
  show();
}

// The varied settings of a row, by address: the usual ones, and over them its own.
function settingsOf(row) {
  const isRun = row.closest(".block").querySelector(".charts");
  const usual = isRun && row.closest("section").querySelector(".unless");
  const codes = [...(usual ? all("code", usual) : []), ...all(".remarks > code", row)];
  return new Map([
    ...codes.map((code) => textOf(code).split(/=(.*)/s, 2)),
    ...all("td.value", row).map((cell) => [cell.dataset.name, textOf(cell)]),
  ]);
}

// Filtering

const TESTS = {
  "=": (own, wanted) => own === wanted || numberOf(own) === numberOf(wanted),
  ">=": (own, wanted) => numberOf(own) >= numberOf(wanted),
  "<=": (own, wanted) => numberOf(own) <= numberOf(wanted),
  ">": (own, wanted) => numberOf(own) > numberOf(wanted),
  "<": (own, wanted) => numberOf(own) < numberOf(wanted),
};
const parsed = (word) => word.match(/^(.+?)(!=|>=|<=|=|>|<)(.*)$/)?.slice(1) ?? [];
const isNamed = (address, key) => `.${address}`.toLowerCase().endsWith(`.${key}`);

// What a row can be found by. A score counts as it is shown, and by all its digits.
function facts(row) {
  const settings = [...settingsOf(row)];
  const scores = all("td.result:not(.unset)", row);
  const around = [
    ...all("h2, .description", row.closest("section")),
    ...all("h3, .order b", row.closest(".block")),
  ];
  const words = [
    ...[...around, ...row.cells].map(textOf),
    ...all("small", row).map((variant) => variant.title),
    ...settings.map((pair) => pair.join("=")),
    ...scores.map((cell) => cell.dataset.name),
  ];
  return {
    text: words.join(" ").toLowerCase(),
    // The labels of a sweep call `scale.enabled` just `scale`.
    settings: settings.flatMap(([address, own = ""]) => [
      [address, own.toLowerCase()],
      [address.replace(/\.enabled$/, ""), own.toLowerCase()],
    ]),
    scores: scores.map((cell) => [cell.dataset.name, valueOf(cell), textOf(cell)]),
  };
}

function matches(row, word) {
  const { text, settings, scores } = (row.facts ??= facts(row));
  const [key, sign, wanted] = parsed(word);
  if (!key) return text.includes(word);
  // Where several steps give a score, its name alone means the first, as in `assay runs`.
  const score = scores.find(([address]) => isNamed(address, key));
  const named = score ? [score] : settings.filter(([address]) => isNamed(address, key));
  const values = named.flatMap(([, ...own]) => own);
  if (sign === "!=") return values.length > 0 && !values.some((own) => TESTS["="](own, wanted));
  if (values.some((own) => TESTS[sign](own, wanted))) return true;
  return text.split(/[.,:;]?(?:\s+|$)/).includes(word.replace(/[.,:;]$/, ""));
}

// Sorting

function sortBy(block, column, sign) {
  const headings = all("th", block);
  for (const heading of headings) heading.removeAttribute("aria-sort");
  const heading = headings[column];
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const words = new Intl.Collator("en", { numeric: true });
  const rows = block.rows.map((row) => {
    const text = valueOf(row.cells[column]);
    return { row, text, number: numberOf(text) };
  });
  // Numbers come before words, whichever the direction.
  rows.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      sign * (isNaN(a.number) ? words.compare(a.text, b.text) : a.number - b.number),
  );
  block.querySelector("tbody").append(...rows.map(({ row }) => row));

  const order = block.querySelector(".order");
  if (!order) return;
  const score = heading.matches(".result") ? heading : block.querySelector("th.result");
  const isRanking = block.matches(".ranked") && sign === -heading.dataset.direction;
  const [name, meaning] = order.children;
  name.textContent = score.dataset.label;
  meaning.textContent = score.title;
  order.replaceChildren(isRanking ? "Ranked by " : "", name, ": ", meaning);
  for (const row of block.rows) {
    row.classList.toggle("top", row.cells[score.cellIndex].matches(".starred"));
  }
}

// The first click puts the best score, or the latest run, on top.
function nextSign(heading) {
  const now = heading.getAttribute("aria-sort");
  if (now) return now === "ascending" ? -1 : 1;
  return heading.matches(".run") ? -1 : -(heading.dataset.direction ?? -1);
}

// Charts

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// From a value to its place between two ends; and the values that get labels, with those labels.
function numericAxis(values, start, end, mayBeLogarithmic) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const isLogarithmic = mayBeLogarithmic && low > 0 && high >= 100 * low;
  const scaled = isLogarithmic ? Math.log : Number;
  const share = (value) => (scaled(value) - scaled(low)) / (scaled(high) - scaled(low));
  const place = (value) => start + (high > low ? share(value) : 0.5) * (end - start);
  const ticks = [low];
  for (const value of [high, ...values]) {
    if (ticks.every((tick) => Math.abs(place(tick) - place(value)) > 44)) ticks.push(value);
  }
  const labels = ticks.map((value) => [value, String(Number(value.toPrecision(4)))]);
  return { place, labels, isLogarithmic };
}

// A score against a setting. Categories run downwards, where their names have room.
function chart(address, points, score) {
  const isNumeric = points.every((point) => isFinite(numberOf(point.setting)));
  const categories = [...new Set(points.map((point) => point.setting))].slice(0, MOST_CATEGORIES);
  if (!isNumeric) points = points.filter((point) => categories.includes(point.setting));
  const names = categories.map((name) => [name, name.replace(/(?<=^.{21}).{2,}/s, "…")]);
  const left = isNumeric ? 56 : 14 + 6 * Math.max(...names.map(([, label]) => label.length));
  const height = isNumeric ? 130 : 22 * categories.length + 12;
  const xs = points.map((point) => (isNumeric ? Number(point.setting) : point.score));
  const ys = points.map((point) => (isNumeric ? point.score : point.setting));
  const across = numericAxis(xs, left + 12, 276, isNumeric);
  const down = isNumeric
    ? numericAxis(ys, height - 12, 12)
    : { place: (name) => 12 + 22 * categories.indexOf(name), labels: names };
  const title = `${score} by ${address}${across.isLogarithmic ? " (log scale)" : ""}`;
  const dots = points.map(({ row, setting, score: value }, index) => {
    const place = { cx: across.place(xs[index]), cy: down.place(ys[index]), r: 4.5 };
    const tip = svg("title", {}, `${value} with ${address}=${setting}`);
    const href = row.querySelector("a")?.getAttribute("href") ?? "";
    return svg("a", { href, tabindex: -1 }, svg("circle", { ...place, class: row.className }, tip));
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 300 ${height + 18}`, role: "img", "aria-label": title },
    ...down.labels.flatMap(([value, label]) => [
      svg("path", { d: `M${left} ${down.place(value)}H296` }),
      svg("text", { x: left - 5, y: down.place(value) + 4, "text-anchor": "end" }, label),
    ]),
    ...across.labels.map(([value, label]) =>
      svg("text", { x: across.place(value), y: height + 13, "text-anchor": "middle" }, label),
    ),
    ...dots.reverse(),
  );
  const figure = document.createElement("figure");
  figure.append(document.createElement("figcaption"), picture);
  figure.firstChild.append(title);
  return figure;
}

// Of the rows that the filter keeps, for the score that they are sorted by.
function drawCharts(block) {
  const score = block.querySelector("th.result[aria-sort]") ?? block.querySelector("th.result");
  const byAddress = new Map();
  for (const row of all("tbody tr:not([hidden])", block)) {
    const value = numberOf(valueOf(row.cells[score.cellIndex]));
    for (const [address, setting] of isNaN(value) ? [] : settingsOf(row)) {
      if (!byAddress.has(address)) byAddress.set(address, []);
      if (setting !== "–") byAddress.get(address).push({ row, setting, score: value });
    }
  }
  const levels = (points) => new Set(points.map((point) => point.setting)).size;
  const charts = [...byAddress]
    .filter(([, points]) => points.length > 2 && levels(points) > 1)
    .sort(([, first], [, second]) => levels(second) - levels(first))
    .slice(0, MOST_CHARTS)
    .map(([address, points]) => chart(address, points, score.dataset.label));
  block.querySelector(".charts").replaceChildren(...charts);
}

// Ticking

// From the page's own address, so that the command is right wherever the folder has been moved.
function pathOf(link, page = location.href) {
  const address = new URL(link, page);
  const path = decodeURIComponent(address.pathname).replace(/(?<=[^:])\/$/, "");
  if (address.protocol !== "file:") return `./${decodeURIComponent(link)}`;
  return address.host ? `//${address.host}${path}` : path.replace(/^\/(?=[a-z]:)/i, "");
}

function quoted(path) {
  if (/^[\w./:=+-]+$/.test(path)) return path;
  if (!/^([a-z]:|\/\/)/i.test(path)) return `'${path.replaceAll("'", "'\\''")}'`;
  // On Windows, double quotes suit both shells, unless they would expand something.
  if (!/[$`%!“”„]/.test(path)) return `"${path}"`;
  return `'${path.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

// The page, from the state

function show() {
  const typed = state.filter.toLowerCase().replace(/\s*(!=|[<>]=?|=)\s*/g, "$1");
  const words = typed.match(/\S+/g) ?? [];
  const keys = words.map((word) => parsed(word)[0]);
  for (const [number, block] of blocks.entries()) {
    for (const row of block.rows) row.hidden = !words.every((word) => matches(row, word));
    block.hidden = block.rows.every((row) => row.hidden);
    if (state.sorted[number]) sortBy(block, ...state.sorted[number]);
    for (const [index, heading] of all("th.result", block).entries()) {
      const name = heading.dataset.name;
      const isChosen = state.shown[`${number} ${name}`] ?? index < SCORES_AT_FIRST;
      const isFiltered = keys.some((key) => isNamed(name, key));
      heading.hidden = !(isChosen || isFiltered);
      heading.choice.checked = !heading.hidden;
      for (const row of block.rows) row.cells[heading.cellIndex].hidden = heading.hidden;
    }
    if (block.matches(".ranked")) drawCharts(block);
  }
  const sections = all("section");
  for (const section of sections) section.hidden = !section.querySelector(".block:not([hidden])");
  byId("nothing").hidden = !words.length || sections.some((section) => !section.hidden);

  for (const box of all(".run input")) box.checked = state.ticked.includes(box.value);
  const paths = state.ticked.map((link) => quoted(pathOf(link)));
  byId("command").textContent = `assay compare ${paths.join(" ")} --out ${quoted(pathOf("."))}`;
  byId("ticked").hidden = !paths.length;
  byId("copy").textContent = "Copy";
}

for (const [number, block] of blocks.entries()) {
  block.rows = all("tbody tr", block);
  for (const heading of all("th.run, th[data-name]", block)) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () =>
      change({ sorted: { ...state.sorted, [number]: [heading.cellIndex, nextSign(heading)] } }),
    );
  }
  const scores = all("th.result", block);
  const steps = new Set(scores.map((heading) => heading.dataset.name.split(".")[0]));
  for (const heading of scores) {
    const name = heading.dataset.name;
    const label = document.createElement("label");
    heading.choice = Object.assign(document.createElement("input"), { type: "checkbox" });
    heading.choice.addEventListener("change", ({ target }) =>
      change({ shown: { ...state.shown, [`${number} ${name}`]: target.checked } }),
    );
    label.append(heading.choice, steps.size > 1 ? name : name.split(".")[1]);
    label.title = heading.title;
    if (scores.length > SCORES_AT_FIRST) block.querySelector(".choices").append(label);
  }
}
for (const box of all(".run input")) {
  box.addEventListener("change", () =>
    change({ ticked: all(".run input:checked").map((ticked) => ticked.value) }),
  );
}
byId("filter").addEventListener("input", ({ target }) => change({ filter: target.value }));
byId("clear").addEventListener("click", () => change({ ticked: [] }));
byId("copy").addEventListener("click", async () => {
  await navigator.clipboard.writeText(byId("command").textContent);
  byId("copy").textContent = "Copied";
});
// A link within the page starts a new entry in the history.
addEventListener("hashchange", () => change({}));

// The places of tables and columns hold only until a new run changes the page.
const layout = all("th").map(textOf).join();
if (state.layout !== layout) Object.assign(state, { sorted: {}, shown: {}, layout });
byId("filter").value = state.filter;
byId("filter").hidden = byId("hint").hidden = false;
document.body.classList.add("scripted");
show();
