// Texts reach the page only as text nodes, so nothing in them is ever read as markup.
const byId = (id) => document.getElementById(id);
const form = byId("rating");
const PATIENCE_MS = 8000;
let rater = new URLSearchParams(location.search).get("rater");
let state = null;
let waiting = false;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// An answer is one row of points, or one box for a number.
const answers = () => [...form.querySelectorAll(".answer")];
const chosen = (answer) => answer.querySelector(":checked, [type=text]");
const entered = () => answers().map((answer) => chosen(answer)?.value ?? "");
const saved = () => state.screen.criteria.flatMap(({ values }) => values.map((value) => String(value ?? "")));
const changed = () => state?.screen && JSON.stringify(entered()) !== JSON.stringify(saved());

function focusOn(answer) {
  (chosen(answer) ?? answer.querySelector("input")).focus({ preventScroll: true });
  answer.scrollIntoView({ block: "nearest" });
}

function moveOnFrom(answer) {
  const all = answers();
  const later = all.slice(all.indexOf(answer) + 1);
  focusOn([...later, ...all].find((each) => !chosen(each)) ?? later[0] ?? answer);
}

// Drafts are what is entered but not saved, by the screen's position. They outlive a reload of the tab.
let drafts = {};
const draftsKey = () => `${location.pathname} ${rater}`;

function keepDraft(at, values) {
  if (values) drafts[at] = values;
  else delete drafts[at];
  try {
    sessionStorage.setItem(draftsKey(), JSON.stringify(drafts));
  } catch {} // where storage is switched off, the warning on leaving remains
}

function start() {
  try {
    drafts = JSON.parse(sessionStorage.getItem(draftsKey())) ?? {};
  } catch {}
  const [first] = Object.keys(drafts);
  go({ at: first === undefined ? null : Number(first) });
}

function showStatus() {
  const isSaved = state?.screen && !saved().includes("");
  byId("status").textContent = changed() ? "Not saved yet" : isSaved ? "Saved" : "";
}

function onEdit() {
  keepDraft(state.at, changed() ? entered() : null);
  form.querySelector(".advice")?.remove();
  showStatus();
}

async function ask(request) {
  try {
    const response = await fetch("screen", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ rater, ...request }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const isJson = response.headers.get("Content-Type").startsWith("application/json");
    return isJson ? await response.json() : { error: await response.text() };
  } catch {
    const kept = request.answer ? ", so this screen is not saved. Your answers are still here" : "";
    return { error: `The server does not answer${kept}. Try again in a moment.` };
  }
}

// Asks for a screen. If that fails, what the rater has entered stays on the page, to be sent again.
async function go(request) {
  if (waiting) return;
  const focused = document.activeElement;
  waiting = form.inert = true;
  byId("error").textContent = "";
  byId("status").textContent = request.answer ? "Saving…" : "Loading…";
  const reply = await ask(request);
  waiting = form.inert = false;
  if (reply.error) {
    byId("error").textContent = reply.error;
    byId("welcome").hidden = state !== null;
    focused.focus({ preventScroll: true });
  } else if (reply.advice) {
    advise(answers()[reply.position], reply.advice);
  } else {
    if (request.answer) keepDraft(state.at, null);
    state = reply;
    show();
  }
  showStatus();
}

function save(at) {
  const values = entered();
  const byCriterion = state.screen.criteria.map(({ name }) => [name, values.splice(0, state.screen.texts.length)]);
  go({ answer: { screen: state.screen.id, values: Object.fromEntries(byCriterion) }, at });
}

function advise(answer, advice) {
  form.querySelector(".advice")?.remove();
  answer.append(element("p", { className: "advice", role: "alert" }, advice));
  focusOn(answer);
}

function show() {
  const { at, done, total, screen } = state;
  history.replaceState(null, "", `?${new URLSearchParams({ rater })}`);
  byId("welcome").hidden = true;
  form.hidden = byId("who").hidden = byId("buttons").hidden = false;
  byId("name").textContent = rater;
  Object.assign(byId("bar"), { max: total, value: done });
  byId("count").textContent = `${done} of ${total} rated`;
  byId("back").disabled = at === 0;
  byId("finished").hidden = screen !== null;
  byId("next").hidden = byId("screen").hidden = screen === null;
  byId("questions").replaceChildren();
  if (screen) showScreen(screen, drafts[at] ?? saved());
  // The screen opens at its top, with the input, however far down its first answer lies.
  if (screen) focusOn(answers()[0]);
  else byId("back").focus();
  scrollTo(0, 0);
}

function showScreen(screen, values) {
  const { input, points, criteria } = screen;
  const judged = new Intl.ListFormat("en").format(criteria.map(({ name }) => name));
  byId("task").textContent = points
    ? `Read the text, and rate its ${judged} from 1 (worst) to ${points} (best).`
    : `Read the texts, and compare their ${judged} by giving each a number.`;
  byId("given").hidden = input.length === 0;
  const parts = input.map(([label, text]) => element("div", {}, element("dt", {}, label), element("dd", { dir: "auto" }, text)));
  byId("input").replaceChildren(...parts);
  byId("questions").append(...(points ? likert : magnitudes)(screen, values));
  byId("keys").textContent = points
    ? `Keys: 1 to ${points} answer the outlined question, Enter saves, Backspace goes back.`
    : "Keys: Enter moves to the next number, and saves after the last.";
}

const hint = (text) => element("p", { className: "hint", hidden: !text }, text);

function question({ name, question }, properties, ...children) {
  return element("fieldset", properties, element("legend", {}, element("b", {}, name), `: ${question}`), ...children);
}

function likert({ texts, criteria, points, notice }, values) {
  const questions = criteria.map((criterion, index) => {
    const choices = Array.from({ length: points }, (_, below) => {
      const value = String(below + 1);
      const radio = { type: "radio", name: `c${index}`, value, checked: values[index] === value };
      return element("label", {}, element("input", radio), value);
    });
    const ends = element("div", { className: "ends" }, element("span", {}, "worst"), element("span", {}, "best"));
    return question(criterion, { className: "answer" }, element("div", { className: "points" }, ...choices), ends);
  });
  const text = element("p", { className: "text", dir: "auto" }, texts[0]);
  return [element("h2", {}, "Text to rate"), text, hint(notice), ...questions];
}

function magnitudes({ texts, criteria, rule, notice }, values) {
  const questions = criteria.map((criterion, index) => {
    const rows = texts.map((text, at) => {
      // A box of type "number" drops the comma in 87,5, and changes under the mouse wheel.
      const box = { type: "text", inputMode: "decimal", value: values[index * texts.length + at] };
      const shown = element("span", { className: "text", dir: "auto" }, text);
      const label = element("label", { className: "side" }, shown, element("input", box));
      return element("div", { className: "answer" }, label);
    });
    return question(criterion, {}, hint(rule), ...rows);
  });
  return [element("h2", {}, "Texts to rate"), ...questions, hint(notice)];
}

byId("welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  rater = byId("rater").value;
  start();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  save(state.at + 1 < state.total ? state.at + 1 : null);
});

byId("back").addEventListener("click", () => {
  if (changed() && !entered().includes("")) save(state.at - 1);
  else go({ at: state.at - 1 });
});

form.addEventListener("input", onEdit);

form.addEventListener("focusin", ({ target }) => {
  for (const answer of answers()) answer.classList.toggle("active", answer.contains(target));
});

// Arrow keys click too, with a detail of 0, and must stay within their question.
form.addEventListener("click", ({ target, detail }) => {
  if (target.type !== "radio" || detail === 0) return;
  moveOnFrom(target.closest(".answer"));
});

document.addEventListener("keydown", (event) => {
  if (form.hidden || waiting || event.ctrlKey || event.metaKey || event.altKey) return;
  const active = form.querySelector(".active") ?? answers()[0];
  if (event.target.type === "text") {
    const next = answers()[answers().indexOf(active) + 1];
    if (event.key !== "Enter" || !next) return;
    focusOn(next);
  } else if (event.key === "Backspace") {
    byId("back").click();
  } else if (event.key === "Enter" && state.screen && !event.target.closest("button, a")) {
    form.requestSubmit();
  } else if (state.screen?.points && /^[1-9]$/.test(event.key) && event.key <= state.screen.points) {
    active.querySelectorAll("input")[event.key - 1].checked = true;
    onEdit();
    moveOnFrom(active);
  } else {
    return;
  }
  event.preventDefault();
});

addEventListener("beforeunload", (event) => {
  if (Object.keys(drafts).length) event.preventDefault();
});

if (rater) {
  start();
} else {
  byId("welcome").hidden = false;
  byId("rater").focus();
}
