// The view of one miss.

const promptTokens = (call) => call.read + call.written + call.uncached;

function plainTable(headings, rows) {
  const row = (tag, cells) =>
    element(
      "tr",
      cells.map((cell, column) => element(`${tag}.${headings[column].style}`, cell)),
    );
  const head = element(
    "thead",
    row(
      "th",
      headings.map((each) => each.title),
    ),
  );
  return element(
    "div.scroll",
    element(
      "table",
      head,
      element(
        "tbody",
        rows.map((cells) => row("td", cells)),
      ),
    ),
  );
}

/** A range is its name, its tokens, its style and any further cells. They follow each other. */
function rangeTable(ranges, ...moreTitles) {
  const shown = ranges.filter(([, tokens]) => tokens > 0);
  const whole = shown.reduce((sum, [, tokens]) => sum + tokens, 0);
  let end = 0;
  const rows = shown.map(([what, tokens, style, ...more]) => {
    const bar = element(`span.${style}`);
    Object.assign(bar.style, {
      marginLeft: `${(100 * end) / whole}%`,
      width: `${(100 * tokens) / whole}%`,
      minWidth: "2px",
    });
    return [what, bar, `${count(end + 1)} to ${count((end += tokens))}`, ...more];
  });
  const headings = [
    { title: "Range", style: "" },
    { title: "", style: "meter" },
    ...["Tokens", ...moreTitles].map((title) => ({ title, style: "number" })),
  ];
  return [element("h2", "Its prompt, from start to end"), plainTable(headings, rows)];
}

/** A cache is read from the start of the prompt, so what was lost lies right after what was read. */
function missRanges(miss) {
  const parts = miss.parts || [[miss.slice.cause, miss.evidence, miss.tokens, miss.rebilled]];
  const places = tablePlaces(parts.map((part) => part[3]));
  const rest = promptTokens(miss.call) - miss.call.read - miss.tokens;
  return [
    ["Read from the cache", miss.call.read, "quiet", "–"],
    ...parts.map(([cause, evidence, tokens, amount]) => [
      [element("b", data.causes[cause].title), miss.parts && element("small", prose(evidence))],
      tokens,
      "waste",
      money(amount, places),
    ]),
    ["The rest, which is not re-billed", rest, "", "–"],
  ];
}

function pairTable(miss) {
  const pair = [miss.previous, miss.call].filter(Boolean);
  const places = tablePlaces(pair.map((call) => call.cost));
  const gap =
    miss.gap !== null && duration(miss.gap) + (miss.ttl ? ` (TTL ${duration(miss.ttl)})` : "");
  const facts = {
    Started: (call) => time(call.start, 19),
    Gap: (call) => call === miss.call && gap,
    Model: (call) => call.model,
    Provider: (call) => call.provider,
    Deployment: (call) => call.deployment,
    "Prompt tokens": (call) => count(promptTokens(call)),
    Read: (call) => count(call.read),
    Written: (call) => count(call.written),
    Uncached: (call) => count(call.uncached),
    Cost: (call) => data.unit && money(call.cost, places),
    Id: (call) => element("code", call.id),
    "File and line": (call) => element("code", `${call.file}:${call.line}`),
  };
  const titles = ["Previous call", "This call"].slice(-pair.length);
  return plainTable(
    [{ title: "", style: "" }, ...titles.map((title) => ({ title, style: "long.name" }))],
    Object.entries(facts)
      .map(([name, fact]) => [name, ...pair.map(fact)])
      .filter((row) => row.slice(1).some(Boolean)),
  );
}

function changedText(miss) {
  if (!miss.excerpt) {
    return (
      miss.hasText &&
      note(
        "The changed text is not in this file. If the log still has it: ",
        command("explain", miss.call.id),
      )
    );
  }
  const [section, shared, before, after, following] = miss.excerpt;
  return [
    element("h2", `First difference, in the ${section}`),
    note("Previous call"),
    element("pre", shared, element("mark", before), following),
    note("This call"),
    element("pre", shared, element("mark", after), following),
  ];
}

function missView(id) {
  const miss = missesById.get(id);
  if (!miss) return null;
  const { cause, slice } = miss;
  const price = miss.rebilled === null ? "" : `, ${money(miss.rebilled)}`;
  return [
    dotted([
      ...placeOf(miss, "session"),
      sessionLink(slice.session),
      groupLink("project", slice.project),
      groupLink("day", slice.day),
      groupLink("cause", slice.cause),
    ]),
    prose(`${cause.title} (${miss.confidence}): ${miss.evidence}.`),
    element("p.lead", `Re-billed: ${count(miss.tokens)} tokens${price}. ${cause.explanation}`),
    remedy(cause, miss.fix),
    actionsFor(slice),
    endpointsById.get(slice.endpoint)?.code &&
      note(link("endpoint", slice.endpoint, "Its endpoint has the fix as code.")),
    miss.rivals && miss.rivals.split("\n").map((rival) => note(prose(rival))),
    changedText(miss),
    rangeTable(missRanges(miss), "Re-billed"),
    element("h2", "The calls"),
    pairTable(miss),
    !miss.previous && note("The previous call is someone else's, so it is not shown."),
  ];
}
