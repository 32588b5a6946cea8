// What the views share: links, notes and tables.

const KINDS = {
  day: "Day",
  session: "Session",
  miss: "Miss",
  cause: "Cause",
  endpoint: "Endpoint",
  project: "Project",
  model: "Model",
  source: "Source",
  team: "Team",
  user: "User",
  api_key: "API key",
};
const listTitle = (kind) => several(KINDS[kind]);
const hrefOf = (kind, name) => `#${new URLSearchParams({ [kind]: name ?? "" })}`;
const link = (kind, name, text) => Object.assign(element("a", text), { href: hrefOf(kind, name) });
const sessionLink = (session) => session && link("session", session.id, session.name);
const note = (...children) => element("p.note", ...children);
const dotted = (parts) =>
  parts.filter(Boolean).flatMap((part, place) => (place ? [" · ", part] : [part]));

function groupTitle(kind, name) {
  if (kind === "cause") return data.causes[name].title;
  if (kind === "endpoint") return endpointsById.get(name)?.name ?? name;
  return name ?? (kind === "day" ? "No timestamp" : "Not logged");
}

function groupLink(kind, name) {
  return name && (groupOf(kind, name) ? link(kind, name, groupTitle(kind, name)) : groupTitle(kind, name));
}

/** `words` are ours, and `id` is from a log. */
function command(words, id) {
  const quoted = !id || /^\w[\w.:-]*$/.test(id) ? id : `'${id.replaceAll("'", "'\\''")}'`;
  return element("code", ["cachelens", words, quoted, data.arguments].filter(Boolean).join(" "));
}

const advice = (fix) => element("p.advice", element("b", "What to do: "), prose(fix));
const remedy = (cause, fix) =>
  cause.isExpected ? note("This is expected, and not counted as waste.") : advice(fix);

/**
 * A column has a `title` and a `key(row)` to sort by. It is text, with an optional `cell(row)` and
 * `words(row)` to filter by, or a number with a `format`. `isMinor` hides it on a phone.
 */
function table(name, columns, rows, usualOrder) {
  const amounts = columns
    .filter((each) => each.format === money)
    .flatMap((each) => rows.map(each.key));
  const places = tablePlaces(amounts);
  const styled = (tag, each) =>
    `${tag}.${each.format ? "number" : "long"}.${each.isMinor ? "minor" : ""}`;
  const shown = (each, row) =>
    each.cell?.(row) ?? each.format?.(each.key(row), places) ?? each.key(row);
  const head = element(
    "tr",
    columns.map((each) => element(styled("th", each), each.title)),
  );
  const box = element("div.scroll", element("table", element("thead", head), element("tbody")));
  const texts = columns.filter((each) => !each.format);
  const source = {
    key(row, column) {
      const key = columns[column].key(row);
      return key?.toLowerCase?.() ?? key;
    },
    text: (row) => texts.map((each) => (each.words ?? each.key)(row)).join(" "),
    nodes: (row) => [
      element(
        "tr",
        columns.map((each) => element(styled("td", each), shown(each, row))),
      ),
    ],
  };
  operate(box, name, rows, source, PAGE_ROWS, usualOrder);
  return box;
}

const numbers = (title, field, format, isMinor) => ({
  title,
  key: (row) => row[field],
  format,
  isMinor,
});

/** A phone has no room for the column, and shows this line under a row's name. */
const startLine = (seconds) => element("small.narrow", element("time", time(seconds)));

const startColumn = (title, key) => ({
  title,
  key,
  isMinor: true,
  cell: (row) => element("time", time(key(row))),
  words: (row) => time(key(row)),
});
