const PAGE_SIZE = 10;

// Inputs, references and outputs side by side. Only one page of items is ever in the document.
class Explorer {
  constructor(box) {
    this.box = box;
    this.turn = 0;
    for (const [name, step] of [["previous", -1], ["next", 1]]) {
      box.querySelector(`.${name}`).addEventListener("click", async () => {
        await amend({ section: "examples", page: this.page + step + 1 });
        goTo(box.closest("section"));
      });
    }
  }

  async show(view, wanted) {
    const choices = this.offerChoices(view, wanted);
    const [turn, key] = [++this.turn, JSON.stringify([view.board, view.a, view.b, choices])];
    if (key !== this.key) {
      this.box.ariaBusy = true;
      const data = await loadExamples(view, choices);
      if (turn !== this.turn) return; // something else was chosen meanwhile
      const pattern = searchPattern(choices.search);
      const items = selected(matching(data, pattern), data, choices.order);
      Object.assign(this, { key, data, pattern, items, order: choices.order });
    }
    const last = Math.ceil(this.items.length / PAGE_SIZE) - 1;
    this.showPage(Math.max(0, Math.min(last, (parseInt(wanted.page) || 1) - 1)));
    this.box.ariaBusy = false;
  }

  offerChoices({ a, b, metrics }, wanted) {
    const { search, order, metric, show } = this.box.querySelector("form").elements;
    const orders = [["differ", "Where the two differ most"], ["a", `Where ${a} wins`], ["b", `Where ${b} wins`]];
    if (search.value !== (wanted.search ?? "")) search.value = wanted.search ?? "";
    show.value = wanted.show === "all" ? "all" : "";
    metric.parentElement.hidden = !metrics.length;
    return {
      search: search.value,
      show: show.value,
      order: offer(order, [["", "All"], ...(a !== b && metrics.length ? orders : [])], wanted.order),
      metric: offer(metric, metrics.map(({ label }) => [label, label]), wanted.metric),
    };
  }

  showPage(page) {
    this.page = page;
    const first = page * PAGE_SIZE;
    const shown = this.items.slice(first, first + PAGE_SIZE);
    this.box.querySelector("[role=status]").textContent = this.status(first, shown.length);
    this.box.querySelector(".items").replaceChildren(...shown.map((item) => card(item, this.data, this.pattern)));
    this.box.querySelector(".previous").disabled = page === 0;
    this.box.querySelector(".next").disabled = first + PAGE_SIZE >= this.items.length;
  }

  status(first, count) {
    const { outputs, metric, total } = this.data;
    const winner = { a: outputs[0], b: outputs[1] }[this.order];
    const filter = [this.pattern && "that match", winner && `where ${winner.name} wins on ${metric.label}`];
    const which = filter.filter(Boolean).join(" ");
    const [found, all] = [this.items.length, total].map((number) => number.toLocaleString("en"));
    if (!count) return `There are no examples ${which}, among ${all}.`;
    const shading = outputs.length > 1 && !this.pattern ? " Shaded words are in only one of the two systems' texts." : "";
    return `Examples ${first + 1}–${first + count} of ${which ? `${found} ${which}, among ${all}` : all}.${shading}`;
  }
}

// Each column is a function from an item's number to its texts.
async function loadExamples({ dataset, board, systems, metrics, names, a, b }, choices) {
  const shown = [...new Set([a, b, ...(choices.show ? systems : [])])];
  const metric = metrics.findIndex(({ label }) => label === choices.metric);
  const column = async (name) => {
    const { texts, indexes } = await parcel(`${dataset}-${name}`);
    return (item) => (indexes[board][item] ?? []).map((index) => texts[index]);
  };
  const [{ indexes }, scores, ids, labels, inputs, references, ...texts] = await Promise.all([
    parcel(`${dataset}-ids`),
    metric < 0 ? [] : parcel(`${dataset}-scores-${board}-${metric}`),
    ...["ids", "labels", "inputs", "references", ...shown.map((name) => `outputs-${names.indexOf(name)}`)].map(column),
  ]);
  const outputs = shown.map((name, index) => ({ name, texts: texts[index], scores: scores[names.indexOf(name)] ?? [] }));
  return { ids, labels, inputs, references, outputs, metric: metrics[metric], total: indexes[board].length };
}

function matching({ ids, inputs, references, outputs, total }, pattern) {
  const items = Array.from({ length: total }, (_, item) => item);
  if (!pattern) return items;
  const columns = [ids, inputs, references, ...outputs.map(({ texts }) => texts)];
  return items.filter((item) => columns.some((column) => column(item).some((text) => holds(text, pattern))));
}

// The items that one system wins, or with `differ` all of them, from the widest gap down. Those with no score go last.
function selected(items, { outputs: [a, b], metric, total }, order) {
  if (!order) return items;
  const gaps = new Float64Array(total);
  for (const item of items) {
    const lead = metric.sign * ((a.scores[item] ?? NaN) - (b.scores[item] ?? NaN));
    gaps[item] = isNaN(lead) ? -1 : order === "differ" ? Math.abs(lead) : order === "a" ? lead : -lead;
  }
  return items.filter((item) => order === "differ" || gaps[item] > 0).sort((one, other) => gaps[other] - gaps[one]);
}

function card(item, { ids, labels, inputs, references, outputs, metric }, pattern) {
  const paragraph = (text, rival) => element("p", "", ...marked(text, pattern, rival));
  const by = (name, score = "") => element("div", "by", element("b", "", name), element("span", "", score));

  const parts = inputs(item).map((text, index) =>
    element("div", "", element("dt", "", labels(item)[index]), element("dd", "", ...marked(text, pattern))),
  );
  const [id] = ids(item);
  if (pattern && holds(id, pattern) && !inputs(item).some((text) => holds(text, pattern))) {
    parts.push(element("div", "", element("dt", "", "Id"), element("dd", "", ...marked(id, pattern))));
  }

  const texts = references(item);
  // A reference that the search found comes to the front.
  if (pattern) texts.sort((one, other) => holds(other, pattern) - holds(one, pattern));
  const [first, ...rest] = texts.map((text) => paragraph(text));
  const more = rest.length ? element("details", "", element("summary", "", `${rest.length} more`), ...rest) : "";

  const boxes = outputs.map((output, index) => {
    const [[text], units] = [output.texts(item), output.scores[item] ?? null];
    const score = units === null ? "" : `${metric.label} ${(units / 10 ** metric.decimals).toFixed(metric.decimals)}`;
    const [rival] = outputs[1 - index]?.texts(item) ?? [];
    const body = text ? paragraph(text, rival) : element("p", "empty", text === "" ? "empty" : "no output here");
    return element("div", index < 2 ? "chosen" : "", by(output.name, score), body);
  });
  boxes.splice(2, 0, element("div", "", by("References"), first ?? "", more));
  return element("li", "item", element("dl", "input", ...parts), element("div", "texts", ...boxes));
}
