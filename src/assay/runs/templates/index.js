// Sorting, filtering and ticking. The page is whole without them.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const valueOf = (cell) => cell.dataset.value ?? cell.textContent.trim();
const numberOf = (text) => (text === "" ? NaN : Number(text));

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const words = new Intl.Collator("en", { numeric: true });
  const rows = [...body.rows].map((row) => {
    const text = valueOf(row.cells[heading.cellIndex]);
    return { row, text, number: numberOf(text) };
  });
  // Numbers come before words, whichever the direction.
  rows.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      sign * (isNaN(a.number) ? words.compare(a.text, b.text) : a.number - b.number),
  );
  body.append(...rows.map(({ row }) => row));
}

const TESTS = {
  "=": (own, wanted) => own === wanted || numberOf(own) === numberOf(wanted),
  "!=": (own, wanted) => !TESTS["="](own, wanted),
  ">=": (own, wanted) => numberOf(own) >= numberOf(wanted),
  "<=": (own, wanted) => numberOf(own) <= numberOf(wanted),
  ">": (own, wanted) => numberOf(own) > numberOf(wanted),
  "<": (own, wanted) => numberOf(own) < numberOf(wanted),
};

// A row's score and varied settings, by address: the usual ones, and over them its own.
function settingsOf(row, usual) {
  const own = all("td[data-name]", row).map((cell) => [cell.dataset.name, valueOf(cell)]);
  return new Map([...usual, ...written(".remarks > code", row), ...own]);
}

function written(selector, within) {
  return all(selector, within).map((code) => code.textContent.split(/[= ](.*)/s, 2));
}

function matches(row, word, name, usual) {
  const [, key, sign, wanted] = word.match(/^(.+?)(!=|>=|<=|=|>|<)(.*)$/) ?? [];
  if (!key) return `${name} ${row.textContent}`.toLowerCase().includes(word);
  return [...settingsOf(row, usual)].some(
    ([address, own = ""]) =>
      `.${address}`.toLowerCase().endsWith(`.${key}`) && TESTS[sign](own.toLowerCase(), wanted),
  );
}

function filter() {
  const typed = byId("filter").value.toLowerCase();
  const words = typed.replace(/\s*(!=|[<>]=?|=)\s*/g, "$1").match(/\S+/g) ?? [];
  for (const section of all("section")) {
    const usual = written(".unless code", section);
    for (const row of all("tbody tr", section)) {
      row.hidden = !words.every((word) => matches(row, word, section.dataset.name, usual));
    }
  }
  for (const part of all("section, .block")) {
    part.hidden = !part.querySelector("tbody tr:not([hidden])");
  }
  byId("nothing").hidden = !words.length || all("section").some((section) => !section.hidden);
}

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

function showCommand() {
  const paths = all(".run input:checked").map((box) => quoted(pathOf(box.value)));
  byId("command").textContent = `assay compare ${paths.join(" ")} --out ${quoted(pathOf("."))}`;
  byId("ticked").hidden = !paths.length;
  byId("copy").textContent = "Copy";
}

for (const heading of all("th.run, th[data-name]")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}
byId("filter").addEventListener("input", filter);
document.addEventListener("change", showCommand);
byId("copy").addEventListener("click", async () => {
  await navigator.clipboard.writeText(byId("command").textContent);
  byId("copy").textContent = "Copied";
});
byId("clear").addEventListener("click", () => {
  for (const box of all(".run input")) box.checked = false;
  showCommand();
});
// Going back to the page brings back what was typed and ticked.
addEventListener("pageshow", () => {
  filter();
  showCommand();
});
byId("filter").hidden = byId("hint").hidden = false;
document.body.classList.add("scripted");
