// The table of communities.

const headings = [...document.querySelectorAll("th[data-key]")];
const tableBody = document.querySelector("tbody");
const FORMATS = {
  size: count,
  inside: percent,
  density: (value) => value.toPrecision(3),
  modularity: (value) => value.toFixed(4),
  stability: (value) => value.toFixed(2),
};

function leadersOf(label, most) {
  const names = data.rosters.at(label).split("\n", most + 1).slice(0, -1);
  return names.map((name) => (name.includes(",") ? `"${name}"` : name)).join(", ");
}

function tableRow(label) {
  const cells = headings.slice(1).map(({ dataset: { key } }) => {
    const value = data.table[key][label];
    return element("td", "", value === null ? "–" : FORMATS[key](value));
  });
  const title = element("td", "", element("button", "", swatch(label), titleOf(label)));
  const leaders = element("td", "", leadersOf(label, 6));
  const row = element("tr", label === selection.label ? "chosen" : "", title, ...cells, leaders);
  row.dataset.label = label;
  row.onclick = () => {
    select(label);
    reveal();
    byId("explorer").scrollIntoView({ block: "nearest" });
  };
  return row;
}

// A second click turns the order round. Missing values come last either way.
function sortBy(heading) {
  const { key } = heading.dataset;
  const isRising = heading.hasAttribute("aria-sort")
    ? heading.getAttribute("aria-sort") === "descending"
    : key === "id";
  for (const each of headings) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");

  const values = data.table[key];
  const compare = key === "id" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const labels = range(values.length).sort(
    (a, b) =>
      (values[a] === null) - (values[b] === null) ||
      (isRising ? 1 : -1) * compare(values[a], values[b]),
  );
  showPaged(tableBody, byId("more-rows"), labels, tableRow, 25);
}

function markRow() {
  for (const row of tableBody.rows) row.classList.toggle("chosen", +row.dataset.label === selection.label);
}

function setUpTable() {
  for (const heading of headings) heading.onclick = () => sortBy(heading);
  sortBy(headings.find((heading) => heading.dataset.key === "size"));
}
