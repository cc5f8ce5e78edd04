// The timeline's card: what the mouse, the keys and the buttons do.

const ZOOM_STEP = 1.4;
const PAN_PIXELS = 90;
const DRAG_PIXELS = 4;
const WHEEL_PIXELS_TO_DOUBLE = 260;
const WHEEL_LINE_PIXELS = 30;
const SLICES_IN_FIRST_LOOK = 12;
const KEYS = {
  KeyW: "zoomIn",
  KeyS: "zoomOut",
  KeyA: "panLeft",
  KeyD: "panRight",
  KeyF: "fitSelection",
  Digit0: "showAll",
  ArrowLeft: "selectPrevious",
  ArrowRight: "selectNext",
  Escape: "clear",
};

class Timeline {
  constructor(card, trace) {
    const [lanes, canvas, details, filter] = [".lanes", "canvas", ".details", ".filter"].map((each) =>
      card.querySelector(each),
    );
    Object.assign(this, { card, trace, lanes, canvas, details, filter, selected: NONE, links: [] });
    this.help = [...details.children];
    this.viewport = new Viewport(trace);
    this.painter = new Painter(canvas, trace, this.viewport);
    for (const isCube of [true, false]) {
      const first = trace.cores.find((core) => core.name.includes("cube") === isCube);
      if (first) first.open = true;
    }
    this.listen();
    this.draw();
  }

  listen() {
    const { canvas, card, lanes } = this;
    const redraw = () => this.drawSoon();
    new ResizeObserver(redraw).observe(lanes);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    lanes.addEventListener("scroll", redraw);
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => this.onRelease(event));
    canvas.addEventListener("pointerleave", () => (this.pointerX = undefined));
    canvas.addEventListener("dblclick", () => this.perform("fitSelection"));
    document.addEventListener("keydown", (event) => this.onKey(event));
    card.addEventListener("click", ({ target }) => {
      if (target.dataset.action) this.perform(target.dataset.action);
      if (target.dataset.row) this.reveal(Number(target.dataset.row));
    });
  }

  drawSoon() {
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { card, lanes, trace, viewport } = this;
    this.frame = undefined;
    if (!lanes.clientWidth) return;
    this.layOut();
    this.painter.paint(this.selected, this.links);
    const edges = [viewport.from, viewport.to].map((time) =>
      trace.timeText(Math.max(time, 0), viewport.span / 100),
    );
    card.querySelector(".span").value = edges.join(" to ");
  }

  layOut() {
    const { lanes, viewport } = this;
    viewport.layOut();
    this.card.style.setProperty("--full-height", `${viewport.fullHeight}px`);
    lanes.querySelector(".spacer").style.height =
      `${Math.max(0, viewport.fullHeight - lanes.clientHeight)}px`;
    Object.assign(viewport, {
      width: lanes.clientWidth,
      height: lanes.clientHeight,
      scroll: lanes.scrollTop,
    });
  }

  onKey(event) {
    const isActive = this.card.matches(":hover, :focus-within");
    if (!isActive || !KEYS[event.code] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.perform(KEYS[event.code]);
  }

  /** Over the cores' names, the wheel is left to scroll them. */
  onWheel(event) {
    if (event.offsetX < LABEL_WIDTH) return;
    event.preventDefault();
    const unit = event.deltaMode ? WHEEL_LINE_PIXELS : 1;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.viewport.pan(unit * (event.deltaX || event.deltaY));
    } else {
      this.viewport.zoom(2 ** ((-unit * event.deltaY) / WHEEL_PIXELS_TO_DOUBLE), event.offsetX);
    }
    this.drawSoon();
  }

  onPress(event) {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { x: event.clientX, y: event.clientY, moved: false };
  }

  onMove(event) {
    const { canvas, drag } = this;
    this.pointerX = event.offsetX;
    if (!drag) {
      const { core, row } = this.viewport.hit(event.offsetX, event.offsetY);
      canvas.style.cursor = core || row !== NONE ? "pointer" : "grab";
      canvas.title = row === NONE ? "" : `${this.trace.name(row)} ${this.trace.frames(row)[0]?.text ?? ""}`;
    } else if (drag.moved || Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAG_PIXELS) {
      this.viewport.pan(drag.x - event.clientX);
      this.lanes.scrollTop += drag.y - event.clientY;
      this.drag = { x: event.clientX, y: event.clientY, moved: true };
      this.drawSoon();
    }
  }

  onRelease(event) {
    const isClick = this.drag?.moved === false;
    this.drag = undefined;
    if (!isClick) return;
    const { core, row } = this.viewport.hit(event.offsetX, event.offsetY);
    if (core) core.open = !core.open;
    else this.select(row);
    this.drawSoon();
  }

  perform(action) {
    const { trace, viewport, selected } = this;
    const actions = {
      zoomIn: () => viewport.zoom(ZOOM_STEP, this.pivotX()),
      zoomOut: () => viewport.zoom(1 / ZOOM_STEP, this.pivotX()),
      panLeft: () => viewport.pan(-PAN_PIXELS),
      panRight: () => viewport.pan(PAN_PIXELS),
      showAll: () => viewport.show(...viewport.bounds),
      fitSelection: () => selected !== NONE && this.frameAround(selected, 3),
      selectPrevious: () => this.step(-1),
      selectNext: () => this.step(1),
      unmark: () => this.unmark(),
      clear: () => (selected === NONE ? this.unmark() : this.select(NONE)),
      toggleCores: () => {
        const open = trace.cores.some((core) => !core.open);
        for (const core of trace.cores) core.open = open;
      },
    };
    actions[action]();
    this.drawSoon();
  }

  /** What a zoom keeps in place: the pointer, or else the selection if that is in sight. */
  pivotX() {
    const x = this.selected === NONE ? undefined : this.viewport.xOf(this.trace.end(this.selected));
    return this.pointerX ?? (x <= this.viewport.width ? x : undefined);
  }

  select(row) {
    this.selected = row;
    this.links = row === NONE ? [] : linksOf(this.trace, row);
    this.details.replaceChildren(...(row === NONE ? this.help : detailsOf(this.trace, row)));
  }

  step(direction) {
    const { trace, selected } = this;
    if (selected === NONE) return;
    const { first, count } = trace.trackOf(selected);
    this.reveal(Math.min(Math.max(selected + direction, first), first + count - 1));
  }

  /** Shows a span of `lengths` times the row's own. */
  frameAround(row, lengths) {
    const [start, end] = [this.trace.start(row), this.trace.end(row)];
    const margin = (Math.max(end - start, NARROWEST_SPAN) * (lengths - 1)) / 2;
    this.viewport.show(start - margin, end + margin);
  }

  /** Selects a row, and moves the view no more than it takes to see it. */
  reveal(row) {
    const { lanes, trace, viewport } = this;
    const { lane } = trace.trackOf(row);
    const [start, end] = [trace.start(row), trace.end(row)];
    if (end < viewport.from || start > viewport.to)
      viewport.show(end - viewport.span / 2, end + viewport.span / 2);
    lane.core.open = true;
    this.layOut();
    const y = lane.top - viewport.scroll;
    if (y < RULER_HEIGHT || y + LANE_HEIGHT > viewport.height) lanes.scrollTop = lane.core.top - RULER_HEIGHT;
    this.select(row);
    lanes.focus({ preventScroll: true });
    this.drawSoon();
  }

  /** Dims all but a source line's instructions, and goes to the first of its work. */
  showLine(place) {
    const { trace, filter } = this;
    const found = trace.mark(place);
    const count = found.reduce((sum, rows) => sum + rows.length, 0);
    filter.textContent = `${place.split(/[/\\]/).at(-1)}, ${count.toLocaleString("en")} of them`;
    filter.hidden = false;
    const offScalar = ([row]) => trace.trackOf(row).lane.pipe !== "scalar";
    const rows =
      found.find((each) => offScalar(each) && trace.isWork(each[0])) ?? found.find(offScalar) ?? found[0];
    if (rows) {
      const [start, end] = [
        trace.start(rows[0]),
        trace.end(rows[Math.min(rows.length, SLICES_IN_FIRST_LOOK) - 1]),
      ];
      this.viewport.show(start - (end - start) / 10, end + (end - start) / 10);
      this.reveal(rows[0]);
    }
    this.drawSoon();
  }

  unmark() {
    this.trace.markedStacks = null;
    this.filter.hidden = true;
  }
}
