// The page's data (see explorer/packing.py), as linked objects.

const data = JSON.parse(document.getElementById("data").textContent);

function unpacked({ length, columns }) {
  const rows = Array.from({ length }, () => ({}));
  for (const [name, column] of Object.entries(columns)) {
    const values = column.places?.map((place) => column.values[place]) ?? column;
    rows.forEach((row, place) => (row[name] = "all" in column ? column.all : values[place]));
  }
  return rows;
}

const groups = unpacked(data.groups);
const sessions = unpacked(data.sessions);
const slices = unpacked(data.slices); // calls of the same groups, in one session or in none
const misses = unpacked(data.misses);
const calls = unpacked(data.calls); // only those of a miss

/** An amount is null until a part of it has a price. */
function summed(parts) {
  const sums = { calls: 0, sums: 0, independent: 0, judged: 0, misses: 0, cost: null, waste: null, rebilled: null };
  for (const part of parts)
    for (const name in sums) if (part[name] !== null) sums[name] += part[name];
  return sums;
}

/** The days around a post-mortem's period have views too, but are in no list. */
function isInPeriod({ day }) {
  const [since, until] = data.period;
  return !(since && day < since) && !(until && day > until);
}

const endpointsById = new Map(data.endpoints.map((endpoint) => [endpoint.id, endpoint]));
const sessionsById = new Map(sessions.map((session) => [session.id, session]));
const missesById = new Map();
for (const session of sessions) {
  const name = session.title ?? session.id.slice(0, session.shownChars);
  Object.assign(session, { name, slices: [], missList: [] });
}
for (const slice of slices) {
  slice.session = sessions[slice.session];
  slice.session?.slices.push(slice);
}
for (const session of sessions) Object.assign(session, summed(session.slices));
for (const details of data.details) sessions[details.session].details = details;
misses.forEach((miss, place) => {
  const [slice, call] = [slices[miss.slice], calls[miss.call]];
  // A log may use an id twice.
  const id = missesById.has(call.id) ? `${call.id}~${place}` : call.id;
  Object.assign(miss, {
    id,
    slice,
    call,
    previous: calls[miss.previous],
    cause: data.causes[slice.cause],
  });
  missesById.set(id, miss);
  slice.session?.missList.push(miss);
});

/** No view shows the group of the calls that have no cause, or no endpoint. */
const groupsOf = (kind) =>
  groups.filter((each) => each.kind === kind && (each.name || !["cause", "endpoint"].includes(kind)));
const groupOf = (kind, name) => groupsOf(kind).find((each) => (each.name ?? "") === name);
