// A session's timeline. Altair drew the chart with one of each mark (`pattern` in
// sections/timeline/charts.py). This repeats and places them, and sets the labels.

const REACH_PX = 8; // from a miss, within which a click opens it

function barsOf({ details, start, calls }) {
  let [running, seconds, cached] = [0, start, 0];
  return unpacked(details.bars).map((bar, place) => {
    const [events, miss, pause] = details.marks[place] ?? [[], null, null];
    const first = place * details.callsPerBar + 1;
    const last = Math.min(first + details.callsPerBar - 1, calls);
    const read = cached + bar.readStep;
    cached = read + bar.written;
    running += bar.cost;
    seconds += bar.secondsStep;
    const name = count(first) + (last > first ? `–${count(last)}` : "");
    const start = bar.secondsStep === null ? null : seconds;
    return { ...bar, first, name, start, read, running, events, pause, miss: misses[miss] };
  });
}

/** In words. A miss that this file holds stands for its own mark. */
function eventsOf(bar) {
  const names = bar.events.map((event) => data.events[event]);
  const others = names.filter((name) => !bar.miss || name === "Pause" || name === "Subagent");
  return others.map((name) => (name === "Pause" ? `Pause of ${duration(bar.pause)}` : name));
}

const eventCell = (bar) =>
  dotted([bar.miss && link("miss", bar.miss.id, bar.miss.cause.title), ...eventsOf(bar)]);

/** Returns the function that gives a pointer's position, in bars. */
function placeMarks(svg, { axes, callsPerBar, barWidth }, bars) {
  const stacks = svg.querySelectorAll(".stacks_marks path");
  const marks = [...svg.querySelectorAll(".events_marks path")];
  const [width, height] = stacks[0]
    .getAttribute("d")
    .match(/h([\d.]+)v([\d.]+)/)
    .slice(1)
    .map(Number);
  const step = (width * callsPerBar) / axes.calls.top;
  const y = (value, axis) => height * (1 - value / axis.top);
  const outlines = ["", "", ""];
  let line = `M0,${height}`;
  bars.forEach((bar, place) => {
    let top = 0;
    [bar.read, bar.written, bar.uncached].forEach((size, part) => {
      top += size;
      const box = `h${step * barWidth}v${height - y(size, axes.tokens)}h${-step * barWidth}Z`;
      if (size) outlines[part] += `M${place * step},${y(top, axes.tokens)}${box}`;
    });
    line += `L${(place + barWidth) * step},${y(bar.running / (data.unit ?? 1), axes.cost)}`;
    for (const event of bar.events) {
      const mark = marks[event].cloneNode();
      mark.setAttribute(
        "transform",
        mark.getAttribute("transform").replace("(0,", `(${(place + barWidth / 2) * step},`),
      );
      marks[event].before(mark);
    }
  });
  stacks.forEach((path, part) => path.setAttribute("d", outlines[part]));
  svg.querySelector(".cost_marks path").setAttribute("d", line);
  marks.forEach((mark) => mark.remove());
  for (const label of svg.querySelectorAll(".role-axis-label text")) {
    const [axis, tick] = label.textContent.split(":");
    label.textContent = axes[axis].labels[tick];
  }
  return (event) =>
    new DOMPoint(event.x, event.y).matrixTransform(stacks[0].getScreenCTM().inverse()).x / step -
    barWidth / 2;
}

function timeline(details, bars) {
  const figure = document.getElementById("timeline").content.firstElementChild.cloneNode(true);
  const reading = element(
    "p.note.reading",
    "Point at a call for its figures. A click on a miss opens its evidence.",
  );
  for (const svg of figure.querySelectorAll("svg")) {
    const positionOf = placeMarks(svg, details, bars);
    const barAt = (event) => {
      const position = positionOf(event);
      const reach = Math.max(0.5, positionOf({ x: event.x + REACH_PX, y: 0 }) - position);
      const distance = (bar) => Math.abs((bar.first - 1) / details.callsPerBar - position);
      const nearest = (some) => some.reduce((a, b) => (distance(b) < distance(a) ? b : a), some[0]);
      return nearest(bars.filter((bar) => bar.miss && distance(bar) <= reach)) ?? nearest(bars);
    };
    svg.onpointermove = svg.onclick = (event) => {
      const bar = barAt(event);
      const sizes = `${count(bar.read)} read, ${count(bar.written)} written, ${count(bar.uncached)} uncached`;
      const cost = `${money(bar.cost)}, and ${money(bar.running)} so far`;
      reading.replaceChildren(
        ...dotted([
          element("b", `Call ${bar.name}`),
          time(bar.start),
          sizes,
          cost,
          bar.miss?.cause.title,
          ...eventsOf(bar),
        ]),
      );
      svg.classList.toggle("leads", Boolean(bar.miss));
      if (bar.miss && event.type === "click") location.hash = hrefOf("miss", bar.miss.id);
    };
  }
  return [figure, reading];
}

function callTable(bars) {
  const first = {
    title: "Call",
    key: (bar) => bar.first,
    words: (bar) => [bar.name, bar.miss?.cause.title, ...eventsOf(bar)].join(" "),
    cell: (bar) => [bar.name, element("small", eventCell(bar)), startLine(bar.start)],
  };
  return table(
    "calls",
    [
      first,
      startColumn("Time", (bar) => bar.start),
      numbers("Read", "read", count),
      numbers("Written", "written", count),
      numbers("Uncached", "uncached", count, true),
      numbers("Cost", "cost", money),
      numbers("So far", "running", money, true),
    ],
    bars,
    "0",
  );
}
