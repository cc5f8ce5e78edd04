// The panel beside the timeline. All text goes in as text nodes, so nothing from a kernel is read as markup.

const LONGEST_CHAIN = 6;
const MOST_PARTNERS = 8;
const HOLD_UPS = {
  ISSUE: "started as soon as the scalar unit issued it",
  PIPE_BUSY: "queued on its pipe behind",
  FLAG: "waited for",
  BARRIER: "waited for the end of",
  QUEUE_FULL: "found its pipe's queue full, until the turn of",
  CORE_BUSY: "waited for an earlier block to leave the core, with",
};

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** The hold-ups behind a row, back through flags and barriers to the work that it was waiting for. */
function chainOf(trace, row) {
  const chain = [];
  for (let holdUp = trace.holdUp(row); holdUp && chain.length < LONGEST_CHAIN; holdUp = trace.holdUp(row)) {
    const cause = holdUp.stall === "ISSUE" ? NONE : holdUp.cause;
    // A flag that only stood in the same queue explains nothing.
    if (holdUp.stall === "PIPE_BUSY" && chain.at(-1)?.stall === "PIPE_BUSY") chain.at(-1).cause = cause;
    else chain.push({ row, stall: holdUp.stall, cause });
    if (cause === NONE || trace.isWork(cause)) break;
    row = cause;
  }
  return chain;
}

function rowLink(trace, row, from) {
  const [{ lane }, [frame]] = [trace.trackOf(row), trace.frames(row)];
  const core = lane.core === trace.trackOf(from).lane.core ? "" : ` of ${lane.core.name}`;
  const where = element(
    "span",
    { class: "muted" },
    ` on ${lane.name}${core}${frame ? `, ${frame.text}` : ""}`,
  );
  return element("span", {}, element("button", { class: "place", "data-row": row }, trace.name(row)), where);
}

function figuresOf(trace, row) {
  const { length, bytes, conflictCycles, description } = trace.columns;
  const { tickUs, clockMhz, descriptions } = trace.header;
  const { lane } = trace.trackOf(row);
  const cycles = clockMhz
    ? `, ${Math.round(length[row] * tickUs * clockMhz).toLocaleString("en")} cycles`
    : "";
  const figures = [
    ["Where", `${lane.core.name}, ${lane.name}`],
    ["Start", trace.timeText(trace.start(row))],
    ["Duration", trace.timeText(length[row]) + cycles],
  ];
  if (bytes[row] > 0) figures.push(["Size", `${bytes[row].toLocaleString("en")} B`]);
  if (conflictCycles[row]) figures.push(["Bank conflicts", `${conflictCycles[row]} cycles`]);
  const parameters = descriptions[description[row]] ?? "left out: the kernel has too many distinct ones";
  if (parameters) figures.push(["Parameters", parameters.replace(/,$/, "").replace(/([,|])\s*/g, "$1 ")]);
  return figures.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
}

function listed(title, items) {
  const list = element("ul", {}, ...items.map((parts) => element("li", {}, ...parts)));
  return items.length ? [element("h3", {}, title), list] : [];
}

function detailsOf(trace, row) {
  const reasons = chainOf(trace, row).map(({ stall, cause }, step) => [
    `${step ? "which" : "It"} ${HOLD_UPS[stall]} `,
    cause !== NONE
      ? rowLink(trace, cause, row)
      : stall === "ISSUE"
        ? ""
        : "an instruction that this page lacks",
  ]);
  const partners = (rows) => rows.slice(0, MOST_PARTNERS).map((each) => [rowLink(trace, each, row)]);
  const stack = trace
    .frames(row)
    .map(({ place, text, caller }) => [
      element("button", { class: "place", "data-source": place }, text),
      element("span", { class: "muted" }, ` ${caller}`),
    ]);
  return [
    element("h4", { class: `key pipe-${trace.trackOf(row).lane.pipe}` }, trace.name(row)),
    element("dl", {}, ...figuresOf(trace, row)),
    ...listed("Why it waited", reasons),
    ...listed("Paired with", partners([...trace.setsOf(row), ...trace.waitsOf(row)])),
    ...listed("Call stack", stack),
  ];
}

/** The arrows to draw for a selected row: its own flags, and the chain that held it up. */
function linksOf(trace, row) {
  const crossings = chainOf(trace, row).filter(({ stall, cause }) => stall === "FLAG" && cause !== NONE);
  return [
    ...trace.setsOf(row).map((set) => [set, row]),
    ...trace.waitsOf(row).map((wait) => [row, wait]),
    ...crossings.map((step) => [step.cause, step.row]),
  ];
}
