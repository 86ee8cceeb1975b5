const MOST_IN_WINS = 60;
// Long enough for the board to be painted first.
const PICTURES_AFTER_MS = 100;

// Fills the figures that are shown for the first time. Pictures have their room already, so nothing waits for them.
async function showPlots(section, view) {
  const figures = [...section.querySelectorAll("figure:not([hidden], .filled)")];
  for (const figure of figures) {
    figure.classList.add("filled");
    if (figure.matches(".wins")) await fillWins(figure, view);
    else setTimeout(() => fillPanels(figure, view), PICTURES_AFTER_MS);
  }
}

async function fillPanels(figure, { dataset }) {
  const panels = await parcel(`${dataset}-plot-${figure.dataset.plot}`);
  figure.querySelectorAll("img").forEach((image, index) => {
    image.src = `data:image/svg+xml,${encodeURIComponent(panels[index])}`;
  });
}

// A table and not a picture, so that the names stay in view on a small screen.
async function fillWins(figure, view) {
  const [primary] = await comparisons(view);
  const ranked = view.systems.filter((name) => !view.controls.includes(name));
  const shown = ranked.slice(0, MOST_IN_WINS);
  if (shown.length < ranked.length) figure.querySelector(".cut").append(`Only the first ${shown.length} systems are shown.`);
  const cell = (a, b) => {
    const pair = pairOf(primary, view.names, a, b);
    if (!pair) return element("td", "");
    const link = element("a", "", pair.difference);
    Object.assign(link, { href: linkTo({ ...view.boardAddress, section: "compare", a, b }), tabIndex: -1 });
    return element("td", `number ${!pair.ahead ? "level" : pair.ahead === a ? "better" : "worse"}`, link);
  };
  const headings = ["", ...shown].map((name) => element("th", "", element("span", "", name)));
  const rows = shown.map((a) => element("tr", "", element("td", "", a), ...shown.map((b) => cell(a, b))));
  figure.querySelector("thead").append(element("tr", "", ...headings));
  figure.querySelector("tbody").append(...rows);
}
