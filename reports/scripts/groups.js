// The lists, and the view of one day, project, model, cause or other group.

/** A sum, such as a batch's, stands for calls whose number is not known. */
function callsAndSums({ calls, sums }) {
  if (!sums) return plural(calls, "call");
  const named = `${plural(sums, "sum")} of calls`;
  return calls > sums ? `${plural(calls - sums, "call")} and ${named}` : named;
}

function wasteSentence(sums, parts) {
  const wasted = Map.groupBy(
    parts.filter((each) => each.cause && each.waste),
    (each) => each.cause,
  );
  const [main] = [...wasted]
    .map(([cause, own]) => ({ cause, ...summed(own) }))
    .sort((a, b) => b.waste - a.waste);
  const opening = `${callsAndSums(sums)} cost ${money(sums.cost)}`;
  if (sums.cost === null) return `${callsAndSums(sums)}, with no known price.`;
  if (!sums.waste) return `${opening}.`;
  const isWhole = main && summed(parts).calls === sums.calls;
  const why =
    main?.cause === "unexplained"
      ? "the logs show no cause for the largest part"
      : `main cause: ${data.causes[main?.cause]?.title.toLowerCase()}`;
  const ending = isWhole ? `; ${why} (${money(main.waste)})` : "";
  return `${opening}, and ${money(sums.waste)} of it (${percent(sums.waste / sums.cost)}) was wasted on cache misses${ending}.`;
}

function sessionsNote() {
  const absent = data.totals.sessions - sessions.length;
  const plain = sessions.length - data.details.length;
  const parts = [
    absent && `${plural(absent, "cheaper session")} ${absent === 1 ? "is" : "are"} left out`,
    plain && `${count(plain)} ${plain === 1 ? "is" : "are"} listed without a timeline`,
  ].filter(Boolean);
  return (
    parts.length &&
    note(`To keep this file small, ${parts.join(", and ")}. To see one: `, command("session", "ID"))
  );
}

function sessionList() {
  const rows = sessions.map((session) => ({ ...session, session }));
  return [plural(data.totals.sessions, "session"), sessionsNote(), sessionTable(rows)];
}

function missList() {
  const { rebilled, waste } = summed(groupsOf("cause"));
  const rest = rebilled > waste && ` Of that, ${money(waste)} is waste, and the rest was expected.`;
  return [
    plural(data.totals.misses, "cache miss"),
    rebilled && element("p.lead", `Re-billed: ${money(rebilled)}.`, rest),
    missesLeftOut(misses.length, data.totals.misses),
    misses.length && missTable(misses),
  ];
}

function groupList(kind) {
  const rows = groupsOf(kind);
  const cut = data.cutKinds.includes(kind) && note("Only the costliest are in this file.");
  return rows.length && [listTitle(kind), cut, groupTable(kind, rows)];
}

function listView(kind) {
  const made = kind === "session" ? sessionList() : kind === "miss" ? missList() : groupList(kind);
  return made && [[reportTitle], ...made];
}

function groupView(kind, name) {
  const group = groupOf(kind, name);
  if (!group) return null;
  const isOwn = (slice) => (slice[kind] ?? "") === name;
  const parts = slices.filter(isOwn);
  const rows = [...Map.groupBy(parts, (slice) => slice.session)].map(([session, own]) => ({
    ...summed(own),
    session,
  }));
  const cause = kind === "cause" && data.causes[name];
  const ownMisses = misses.filter((miss) => isOwn(miss.slice));
  const absent = group.calls - summed(parts).calls;
  return [
    [link("list", kind, listTitle(kind))],
    groupTitle(kind, group.name),
    cause
      ? [
          element(
            "p.lead",
            `${plural(group.misses, "miss")} re-billed ${money(group.rebilled)}. ${cause.explanation}`,
          ),
          remedy(cause, data.fixes[name]),
        ]
      : element("p.lead", wasteSentence(group, parts)),
    element("h2", "Sessions"),
    !cause &&
      note(`The figures are for each session's calls ${kind === "day" ? "on this day" : "here"}.`),
    rows.length && sessionTable(rows, cause),
    absent &&
      note(
        `Left out, to keep this file small: cheaper sessions with ${plural(absent, "call")}. To see one: `,
        command("session", "ID"),
      ),
    missSection(ownMisses, group.misses),
  ];
}
