// Sorts and filters tables. Their state is in the address, under each table's name.

const PAGE_ROWS = 50;
const PRINTED_ROWS = 1000;
const MIN_ROWS_TO_FILTER = 8;
const UNITS = { k: 1e3, M: 1e6, B: 1e9, d: 86400, h: 3600, min: 60 };

/**
 * `source` gives, of a row: `key(row, column)`, `text(row)` and `nodes(row)`.
 * The box gets `showRows`, which shows them as the address has them.
 */
function operate(box, name, rows, source, pageRows = Infinity, usualOrder = "") {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("th")];
  const [field, status] = [element("input"), element("span.note")];
  const omitted = element("p.note.omitted"); // for print, which shows no filter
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

  function show(leastRows = 0) {
    const found = matching(sorted());
    const shown = found.slice(0, Math.max(leastRows, pageRows, Number(state("rows")) || 0));
    body.replaceChildren(...shown.flatMap(source.nodes));
    headings.forEach((heading, column) => {
      heading.ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[order()] ?? null;
    });
    if (field.value !== state("filter")) field.value = state("filter");
    const count = (number) => number.toLocaleString("en-US");
    const part = (some, verb) =>
      some.length < rows.length ? `${count(some.length)} of ${count(rows.length)} ${verb}` : "";
    status.textContent = part(found, "match") || part(shown, "rows");
    more.hidden = shown.length === found.length;
    const left = [
      found.length < rows.length &&
        `${count(rows.length - found.length)} by the filter “${state("filter")}”`,
      shown.length < found.length && `the last ${count(found.length - shown.length)}`,
    ].filter(Boolean);
    omitted.textContent = left.length
      ? `Of ${count(rows.length)} rows, this leaves out ${left.join(", and ")}.`
      : "";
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
  more.onclick = () => {
    const known = body.rows.length;
    change("rows", known + 4 * PAGE_ROWS);
    // The button may be gone now, so the keyboard goes on from the first new row.
    const row = body.rows[known];
    (row.querySelector("a[href]") ?? Object.assign(row, { tabIndex: -1 })).focus();
  };
  if (rows.length >= MIN_ROWS_TO_FILTER) box.prepend(element("p.filter", field, status));
  box.append(more, omitted);
  box.showRows = show;
  show();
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
  operate(box, `t${place}`, rows, {
    key([row], column) {
      const text = row.cells[column].textContent.trim();
      return row.cells[column].matches(".number") ? shownNumber(text) : padded(text.toLowerCase());
    },
    text: (own) => own.flatMap((row) => [...row.cells].map((cell) => cell.textContent)).join(" "),
    nodes: (own) => own,
  });
}

function showRows(parent, leastRows) {
  for (const box of parent.querySelectorAll(".scroll")) box.showRows?.(leastRows);
}

document.querySelectorAll("#summary .scroll:has(th.number):has(tbody)").forEach(operateWritten);
addEventListener("beforeprint", () => showRows(document, PRINTED_ROWS));
addEventListener("afterprint", () => showRows(document));
