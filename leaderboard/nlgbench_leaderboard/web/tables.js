// Each row's place in the board's own order.
const givenOrder = new WeakMap();
const collator = new Intl.Collator("en", { numeric: true });

function columnName(heading) {
  return heading.textContent.replace(/[↑↓]/, "").trim();
}

// What the address holds after a click on a heading: the column's name for best first, with a minus for the reverse.
function nextSort(heading, current) {
  return current === columnName(heading) ? `-${current}` : columnName(heading);
}

// Ranks are ranges, which have no order of their own: they sort as the board does. Undefined scores stay last.
function sortTable(table, sort = "") {
  const headings = [...table.tHead.rows[0].cells];
  const column = headings.findIndex((heading) => [columnName(heading), `-${columnName(heading)}`].includes(sort));
  const heading = headings[column];
  const numeric = heading?.matches(".number");
  const bestFirst = numeric && !heading.textContent.includes("↓") ? -1 : 1;
  const sign = heading && sort !== columnName(heading) ? -bestFirst : bestFirst;
  for (const other of headings) other.ariaSort = other !== heading ? null : sign < 0 ? "descending" : "ascending";

  const given = (one, other) => givenOrder.get(one) - givenOrder.get(other);
  const compare = (one, other) => {
    if (!heading || columnName(heading) === "Rank") return sign * given(one, other);
    const [x, y] = [one.cells[column], other.cells[column]];
    if (!numeric) return sign * collator.compare(x.textContent, y.textContent);
    return isNaN(x.dataset.value) - isNaN(y.dataset.value) || sign * (x.dataset.value - y.dataset.value) || 0;
  };
  for (const body of table.tBodies) {
    const rows = [...body.rows];
    if (!givenOrder.has(rows[0])) rows.forEach((row, index) => givenOrder.set(row, index));
    body.append(...rows.sort(given).sort(compare));
  }
}

// A table that is too wide scrolls in its box. Many systems draw no scroll bar, so a fading edge says so.
function watchWidth(box) {
  const fade = () => box.classList.toggle("more", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);
  const observer = new ResizeObserver(() => {
    box.classList.toggle("fits", box.firstElementChild.offsetWidth <= box.clientWidth + 1);
    fade();
  });
  box.addEventListener("scroll", fade);
  observer.observe(box);
  observer.observe(box.firstElementChild);
}

// Headings and sections stop under the bar, whose height depends on the window's width.
function measureBar(article) {
  document.documentElement.style.setProperty("--bar", `${article.querySelector(".bar").offsetHeight}px`);
}

// Within a box that scrolls, headings stick to the box and not to the window, so they are told how far down to stand.
function keepHeadings(article) {
  const top = article.querySelector(".bar").getBoundingClientRect().bottom;
  for (const box of article.querySelectorAll(".scroll:not(.fits)")) {
    const drop = Math.max(0, top - box.getBoundingClientRect().top - box.clientTop);
    box.querySelector("thead").style.setProperty("--drop", `${drop}px`);
  }
}
