const TYPING_PAUSE_MS = 120;
const summaries = JSON.parse(document.getElementById("summaries").textContent);
const articles = [...document.querySelectorAll("article")];
const explorers = articles.map((article) => new Explorer(article.querySelector(".explorer")));
// The address at which each dataset was last seen, for its tab to return to.
const lastSeen = new Map();
let article;

// Marks the tab of that name, or else the first and says so. Returns its index and its name.
function chooseTab(tabs, kind, name, warnings) {
  const found = tabs.findIndex((tab) => tab.dataset[kind] === name);
  const index = Math.max(0, found);
  tabs.forEach((tab, each) => (tab.ariaCurrent = each === index));
  const chosen = tabs[index].dataset[kind];
  if (name && found < 0) warnings.push(`There is no ${kind} named “${name}” here, so this is ${chosen}.`);
  return [index, chosen];
}

// The two systems asked for. Each that the board lacks gives way to its best other row.
function choosePair({ systems, controls }, wanted) {
  const pair = [wanted.a, wanted.b];
  const warnings = [];
  pair.forEach((name, side) => {
    if (systems.includes(name)) return;
    pair[side] = systems.find((other) => other !== pair[1 - side]) ?? systems[0];
    if (name) warnings.push(`“${name}” is not on this board${pair[side] ? `, so ${pair[side]} is shown instead` : ""}.`);
  });
  warn(article.querySelectorAll(".unknown-system"), warnings);
  const options = systems.map((name) => [name, controls.includes(name) ? `${name} (control)` : name]);
  const [a, b] = pair;
  for (const select of article.querySelectorAll("[name=a], [name=b]")) offer(select, options, { a, b }[select.name]);
  return { a, b };
}

function showAddress() {
  const wanted = address();
  const warnings = [];
  const [dataset, name] = chooseTab([...document.querySelectorAll("[data-dataset]")], "dataset", wanted.dataset, warnings);
  article = articles[dataset];
  for (const other of articles) other.hidden = other !== article;
  const [board, set] = chooseTab([...article.querySelectorAll("[data-set]")], "set", wanted.set, warnings);
  for (const part of article.querySelectorAll("[data-of]")) part.hidden = part.dataset.of !== set;
  warn(article.querySelectorAll(".unknown-view"), warnings);
  measureBar(article);

  const { names, boards } = summaries[dataset];
  const boardAddress = { dataset: name, set };
  const view = { dataset, board, names, boardAddress, ...boards[board], ...choosePair(boards[board], wanted) };
  lastSeen.set(name, { ...wanted, ...boardAddress });
  updateLinks(lastSeen.get(name));
  for (const table of article.querySelectorAll("[data-of]:not([hidden]) [data-sort]")) {
    sortTable(table, wanted[table.dataset.sort]);
  }
  const explorer = explorers[dataset];
  explorer.box.hidden = !view.examples || !view.systems.length;
  return Promise.all([
    showComparison(article.querySelector(".compare"), view),
    showPlots(article.querySelector(".plots"), view),
    explorer.box.hidden || explorer.show(view, wanted),
  ]);
}

function updateLinks(here) {
  for (const link of article.querySelectorAll("[data-section]")) link.href = linkTo({ ...here, section: link.dataset.section });
  for (const link of article.querySelectorAll("[data-set]")) link.href = linkTo({ ...here, set: link.dataset.set, page: "" });
  document.querySelectorAll("[data-dataset]").forEach((link, index) => {
    const { dataset } = link.dataset;
    const pair = [here.a, here.b].every((name) => summaries[index].names.includes(name)) ? { a: here.a, b: here.b } : {};
    link.href = linkTo({ dataset, ...lastSeen.get(dataset), ...pair, section: "board" });
  });
}

function goTo(section) {
  if (section.matches(".board")) scrollTo(0, 0);
  else section.scrollIntoView();
  section.focus({ preventScroll: true });
}

function sections() {
  return [...article.querySelectorAll("section")];
}

// An address that names a pair and no section is a link to their comparison.
async function arrive() {
  const { section, a, b } = address();
  await showAddress();
  const wanted = sections().find(({ className }) => className === (section ?? (a || b ? "compare" : null)));
  if (wanted && article.querySelector(".unknown-view").hidden) goTo(wanted);
  else scrollTo(0, 0);
}

// Another test set takes the place of this one, and the section in view stays where it is.
async function changeSet(link) {
  const section = sections().findLast((each, index) => !index || each.getBoundingClientRect().top < innerHeight / 2);
  const before = section.getBoundingClientRect().top;
  history.pushState(null, "", link.hash);
  await amend({ section: section.className });
  scrollBy(0, section.getBoundingClientRect().top - before);
}

function onClick(event) {
  const heading = event.target.closest("[data-sort] thead th");
  if (heading) {
    const { sort } = heading.closest("table").dataset;
    return amend({ section: "board", [sort]: nextSort(heading, address()[sort]) });
  }
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches("[data-set]")) return changeSet(link);
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  arrive();
}

let typing;

// The address takes the pair as it is shown, so that another board's order cannot change the side left untouched.
function onInput({ target }) {
  const { a, b, search } = target.form.elements;
  const apply = () => {
    const changes = { a: a.value, b: b.value, [target.name]: target.value, ...(search && { search: search.value }) };
    amend({ ...changes, section: target.closest("section").className, page: "" });
  };
  clearTimeout(typing);
  if (target !== search) return apply();
  target.closest(".explorer").ariaBusy = true;
  typing = setTimeout(apply, TYPING_PAUSE_MS);
}

if (articles.length) {
  history.scrollRestoration = "manual";
  document.querySelectorAll(".scroll").forEach(watchWidth);
  addEventListener("click", onClick);
  addEventListener("input", onInput);
  addEventListener("submit", (event) => event.preventDefault());
  addEventListener("scroll", () => keepHeadings(article));
  addEventListener("resize", () => measureBar(article));
  addEventListener("hashchange", arrive);
  arrive();
}
