// Sorts and filters tables. Their state is in the address, under each table's name.

const PAGE_ROWS = 50;
const MIN_ROWS_TO_FILTER = 8;
const UNITS = { k: 1e3, M: 1e6, B: 1e9, d: 86400, h: 3600, min: 60 };

/**
 * `source` gives, of a row: `key(row, column)`, `text(row)` and `nodes(row)`.
 * Returns the function that shows the rows as the address has them.
 */
function operate(box, name, rows, source, pageRows = Infinity, usualOrder = "") {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("th")];
  const [field, status] = [element("input"), element("span.note")];
  const more = element("button.more", "Show more");
  const state = (part) => address().get(`${name}.${part}`) ?? "";
  const order = () => state("sort") || usualOrder; // "-2" is the third column, downwards
  const change = (part, value) => (remember(`${name}.${part}`, value), show());
  let texts;

  function sorted() {
    const column = Math.abs(order());
    if (!order() || !headings[column]) return rows;
    const sign = order().startsWith("-") ? -1 : 1;
    const keyed = rows.map((row) => [source.key(row, column) ?? null, row]);
    keyed.sort(([a], [b]) => (a === null) - (b === null) || sign * ((a > b) - (a < b)));
    return keyed.map(([, row]) => row);
  }

  function matching(all) {
    const words = state("filter").toLowerCase().split(" ").filter(Boolean);
    if (!words.length) return all;
    texts ??= new Map(rows.map((row) => [row, source.text(row).toLowerCase()]));
    return all.filter((row) => words.every((word) => texts.get(row).includes(word)));
  }

  function show() {
    const found = matching(sorted());
    const shown = found.slice(0, Math.max(pageRows, Number(state("rows")) || 0));
    body.replaceChildren(...shown.flatMap(source.nodes));
    headings.forEach((heading, column) => {
      heading.ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[order()] ?? null;
    });
    if (field.value !== state("filter")) field.value = state("filter");
    const count = (list) => list.length.toLocaleString("en-US");
    status.textContent = shown.length < rows.length ? `${count(shown)} of ${count(rows)} rows` : "";
    if (found.length < rows.length) status.textContent = `${count(found)} of ${count(rows)} match`;
    more.hidden = shown.length === found.length;
  }

  headings.forEach((heading, column) => {
    if (!heading.textContent || rows.length < 2) return;
    const both = [`${column}`, `-${column}`];
    if (heading.matches(".number")) both.reverse();
    const button = element("button", ...heading.childNodes);
    button.onclick = () => change("sort", both[Number(order() === both[0])]);
    heading.append(button);
  });
  Object.assign(field, { type: "search", placeholder: "Filter", ariaLabel: "Filter this table" });
  field.oninput = () => change("filter", field.value);
  status.role = "status";
  more.onclick = () => change("rows", body.rows.length + 4 * PAGE_ROWS);
  if (rows.length >= MIN_ROWS_TO_FILTER) box.prepend(element("p.filter", field, status));
  box.append(more);
  show();
  return show;
}

/** The value of "−$1,200.50", "12.5M" or "1 h 5 min". Null if it has none. */
function shownNumber(text) {
  const terms = [...text.replaceAll(",", "").matchAll(/(\d+\.?\d*) ?(k|M|B|d|h|min)?\b/g)];
  const size = terms.reduce((sum, [, digits, unit]) => sum + digits * (UNITS[unit] ?? 1), 0);
  return terms.length ? (text.startsWith("−") ? -size : size) : null;
}

/** A table that the page was made with. A row takes the pieces below it along. */
function operateWritten(box, place) {
  const rows = [];
  for (const row of box.querySelectorAll("tbody tr")) {
    row.matches(".piece") ? rows.at(-1).push(row) : rows.push([row]);
  }
  const padded = (text) => text.replaceAll(",", "").replace(/\d+/g, (n) => n.padStart(12, "0"));
  return operate(box, `t${place}`, rows, {
    key([row], column) {
      const text = row.cells[column].textContent.trim();
      return row.cells[column].matches(".number") ? shownNumber(text) : padded(text.toLowerCase());
    },
    text: (own) => own.flatMap((row) => [...row.cells].map((cell) => cell.textContent)).join(" "),
    nodes: (own) => own,
  });
}

let writtenTables;

function showWrittenTables() {
  if (writtenTables) return writtenTables.forEach((show) => show());
  const boxes = document.querySelectorAll("#summary .scroll:has(th.number):has(tbody)");
  writtenTables = [...boxes].map(operateWritten);
}

// Print shows every row, since it does not show the filter.
addEventListener("beforeprint", () => {
  const before = location.hash;
  history.replaceState(history.state, "", "#");
  showWrittenTables();
  history.replaceState(history.state, "", before || "#");
});
addEventListener("afterprint", showWrittenTables);
