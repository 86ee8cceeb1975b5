const RESAMPLES_WON =
  "The test items are drawn again at random many times. This is the share of draws in which the first system is " +
  "better. It is not corrected, and decides nothing.";
const COMPARE_HEADINGS = [
  ["Metric"],
  ["Finding", "Which system is significantly better, if either is."],
  ["Corrected p", "How easily luck could give such a difference among all the pairs compared. Under 0.05 is significant."],
  ["Difference", "The first system's score minus the second's, with its 95% interval."],
];

function comparisons({ dataset, board }) {
  return parcel(`${dataset}-pairs-${board}`);
}

// Two systems on one metric, seen from the side of `a`. A parcel holds each pair only one way round.
function pairOf({ pairs }, names, a, b) {
  const [one, other] = [names.indexOf(a), names.indexOf(b)];
  const turned = !pairs[`${one} ${other}`];
  const pair = pairs[turned ? `${other} ${one}` : `${one} ${other}`];
  if (!pair) return null;
  const [difference, margin, p, won, finding] = pair;
  const sign = Number(difference) === 0 ? "" : Number(difference) < 0 === turned ? "+" : "−";
  return {
    difference: sign + difference.replace("-", ""),
    margin,
    p: p.replace(/^p (= )?/, ""),
    won: turned ? 1 - won : won,
    ahead: { a: turned ? b : a, b: turned ? a : b }[finding],
    finding,
  };
}

function term(text, meaning) {
  if (!meaning) return text;
  const made = element("span", "term", text);
  made.tabIndex = -1;
  made.dataset.meaning = meaning;
  return made;
}

// More of a descriptive metric is no win, and may be more errors, so it is neither bold nor coloured.
function finding(pair, { descriptive }) {
  if (!pair) return [element("small", "", "not tested, or left out of a large board")];
  if (pair.ahead) return descriptive ? [`${pair.ahead} has more`] : [element("b", "", pair.ahead), " is better"];
  return [element("small", "", pair.finding)];
}

async function showComparison(section, view) {
  const { names, a, b } = view;
  section.querySelector(".lone").hidden = a !== b;
  section.querySelector(".scroll").hidden = a === b;
  const row = (tag, cells) =>
    element("tr", "", ...cells.map((cell, index) => element(tag, index > 1 ? "number" : "", ...[cell].flat())));

  const headings = [...COMPARE_HEADINGS, [a], [b], ["Resamples won", RESAMPLES_WON]];
  const rows = (await comparisons(view)).map((metric) => {
    const pair = pairOf(metric, names, a, b);
    return row("td", [
      term(metric.heading, metric.meaning),
      finding(pair, metric),
      pair?.p ?? "–",
      pair ? [`${pair.difference} `, element("small", "", `±${pair.margin}`)] : "–",
      ...[a, b].map((name) => metric.scores[names.indexOf(name)]),
      pair && !metric.descriptive ? `${(100 * pair.won).toFixed(1)}%` : "–",
    ]);
  });
  section.querySelector("thead").replaceChildren(row("th", headings.map((heading) => term(...heading))));
  section.querySelector("tbody").replaceChildren(...rows);
}
