// Draws a Trace through a Viewport. The work depends on the pixels in sight, not on the instructions:
// a strip with too many slices to tell apart is shaded by how busy each few pixels are.

const SHADE_PIXELS = 3;
const SHADES = 6;
const PIXELS_FOR_A_SLICE = 2.5;
const PIXELS_FOR_A_NAME = 30;
const PIXELS_FOR_AN_ARROW = 14;
const PIXELS_FOR_A_TICK = 90;
const MOST_ARROWS = 120;
const UNMARKED_OPACITY = 0.18;

class Painter {
  constructor(canvas, trace, viewport) {
    Object.assign(this, { canvas, trace, viewport, context: canvas.getContext("2d") });
  }

  colour(name) {
    return (this.colours[name] ??= getComputedStyle(this.canvas).getPropertyValue(`--${name}`));
  }

  /** `links` are the [from, to] rows of the selection's own arrows. */
  paint(selected, links) {
    const { context, viewport } = this;
    const cores = viewport.coresInSight();
    this.colours = {};
    this.longWaits = [];
    this.clear();
    this.paintGrid();
    context.save();
    context.translate(0, -viewport.scroll);
    for (const core of cores) this.paintCore(core);
    if (!this.trace.markedStacks && this.longWaits.length <= MOST_ARROWS) {
      context.globalAlpha = selected === NONE ? 0.55 : 0.2;
      for (const wait of this.longWaits)
        for (const set of this.trace.setsOf(wait)) this.paintArrow(set, wait, 1);
      context.globalAlpha = 1;
    }
    if (selected !== NONE) this.paintOutline(selected);
    for (const [from, to] of links) this.paintArrow(from, to, 1.6);
    this.fill("card", 0, viewport.scroll, LABEL_WIDTH, viewport.height);
    for (const core of cores) this.paintLabels(core);
    context.restore();
    this.paintRuler();
  }

  clear() {
    const { canvas, context, viewport } = this;
    const [width, height] = [viewport.width, viewport.height].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.font = `11px ${this.colour("sans")}`;
    context.textBaseline = "middle";
    this.fill("card", 0, 0, viewport.width, viewport.height);
  }

  fill(colour, ...rectangle) {
    this.context.fillStyle = this.colour(colour);
    this.context.fillRect(...rectangle);
  }

  write(colour, ...textAndPlace) {
    this.context.fillStyle = this.colour(colour);
    this.context.fillText(...textAndPlace);
  }

  /** Round times that are far enough apart to label. */
  ticks() {
    const { viewport } = this;
    const { tickUs } = this.trace.header;
    const leastUs = PIXELS_FOR_A_TICK * viewport.ticksPerPixel * tickUs;
    const power = 10 ** Math.floor(Math.log10(leastUs));
    const step = ([1, 2, 5, 10].find((factor) => factor * power >= leastUs) * power) / tickUs;
    const ticks = [];
    for (let count = Math.ceil(viewport.from / step); count * step < viewport.to; count++) {
      ticks.push({
        x: Math.round(viewport.xOf(count * step)),
        text: this.trace.timeText(count * step, step),
      });
    }
    return ticks;
  }

  paintGrid() {
    for (const { x } of this.ticks()) this.fill("track", x, 0, 1, this.viewport.height);
  }

  paintRuler() {
    this.fill("well", 0, 0, this.viewport.width, RULER_HEIGHT);
    this.fill("rule", 0, RULER_HEIGHT - 1, this.viewport.width, 1);
    for (const { x, text } of this.ticks()) {
      this.fill("faint", x, RULER_HEIGHT - 8, 1, 8);
      const fits = x + 4 + this.context.measureText(text).width <= this.viewport.width;
      if (fits) this.write("muted", text, x + 4, RULER_HEIGHT / 2);
    }
  }

  paintLabels(core) {
    const middle = core.top + HEADING_HEIGHT / 2;
    this.fill("rule", 0, core.top + core.height - 1, this.viewport.width, 1);
    this.write("muted", core.open ? "▾" : "▸", 8, middle);
    this.write(core.open ? "ink" : "muted", core.name, 20, middle, LABEL_WIDTH - 24);
    for (const lane of core.open ? core.lanes : []) {
      this.fill(lane.pipe, 20, lane.top + 4, 3, WORK_HEIGHT - 6);
      this.write("muted", lane.name, 29, lane.top + WORK_HEIGHT / 2 + 1, LABEL_WIDTH - 33);
    }
  }

  paintCore(core) {
    for (const track of core.lanes.flatMap((lane) => [lane.work, lane.sync])) {
      if (!track?.height) continue;
      this.paintStrip(track, track.strip, this.trace.markedStacks ? UNMARKED_OPACITY : 1);
      if (this.trace.markedStacks) this.paintStrip(track, track.marked, 1);
    }
    this.context.globalAlpha = 1;
  }

  paintStrip(track, strip, opacity) {
    const { viewport } = this;
    const [first, stop] = strip.between(viewport.from, viewport.to);
    const room = (viewport.width - LABEL_WIDTH) / PIXELS_FOR_A_SLICE;
    if (stop - first > room) this.paintShades(track, strip, opacity);
    else for (let at = first; at < stop; at++) this.paintSlice(track, strip, at, opacity);
  }

  paintShades(track, strip, opacity) {
    const { context, viewport } = this;
    const step = SHADE_PIXELS * viewport.ticksPerPixel;
    context.fillStyle = this.colour(track === track.lane.work ? track.lane.pipe : "faint");
    let [runX, runShade, before] = [LABEL_WIDTH, 0, strip.busyUntil(viewport.from)];
    for (let x = LABEL_WIDTH; runX < viewport.width; x += SHADE_PIXELS) {
      const busy = strip.busyUntil(viewport.timeAt(x) + step);
      const shade = x < viewport.width ? Math.ceil((SHADES * (busy - before)) / step - 1e-6) : NONE;
      before = busy;
      if (shade === runShade) continue;
      context.globalAlpha = opacity * (0.15 + (0.85 * runShade) / SHADES);
      if (runShade > 0) context.fillRect(runX, track.top, x - runX, track.height);
      [runX, runShade] = [x, shade];
    }
  }

  paintSlice(track, strip, at, opacity) {
    const { context, trace, viewport } = this;
    const row = strip.rows[at];
    const isWork = track === track.lane.work;
    const right = Math.min(viewport.xOf(strip.ends[at]), viewport.width + 2);
    context.globalAlpha = opacity;
    if (right < LABEL_WIDTH) return;
    if (!isWork && !trace.columns.waits[row])
      return this.fill("muted", right - 1, track.top, 1, track.height);
    const left = Math.max(viewport.xOf(strip.drawnStart(at)), LABEL_WIDTH);
    const width = Math.max(right - left - (right - left > 3 ? 1 : 0), 1);
    const inset = isWork && strip.isNested(at) ? WORK_HEIGHT - NESTED_HEIGHT : 0;
    if (inset > track.height) return;
    if (inset) this.fill("card", left, track.top + inset - 1, width, 1);
    this.fill(isWork ? track.lane.pipe : "faint", left, track.top + inset, width, track.height - inset);
    if (!isWork && width > PIXELS_FOR_AN_ARROW) this.longWaits.push(row);
    if (track.height === WORK_HEIGHT && !inset && width > PIXELS_FOR_A_NAME) {
      this.write(
        "on-hue",
        this.shortened(trace.name(row), width - 8),
        left + 4,
        track.top + track.height / 2,
      );
    }
  }

  shortened(text, width) {
    const share = width / this.context.measureText(text).width;
    return share >= 1 ? text : `${text.slice(0, Math.max(1, Math.floor(text.length * share) - 2))}…`;
  }

  paintOutline(row) {
    const { context, trace, viewport } = this;
    const { top, height } = trace.trackOf(row);
    const left = Math.max(viewport.xOf(trace.start(row)), 0);
    const right = Math.min(viewport.xOf(trace.end(row)), viewport.width + 4);
    context.strokeStyle = this.colour("ink");
    context.lineWidth = 2;
    if (right >= left) context.strokeRect(left - 1, top - 1, right - left + 2, height + 2);
  }

  /** From the end of one instruction to where it lets another go on: the end of a flag, or the start of work. */
  paintArrow(from, to, weight) {
    const { context, trace, viewport } = this;
    const pointOf = (row, time) => {
      const { top, height } = trace.trackOf(row);
      return [viewport.xOf(time), top + height / 2];
    };
    const [fromX, fromY] = pointOf(from, trace.end(from));
    const [toX, toY] = pointOf(to, trace.isWork(to) ? trace.start(to) : trace.end(to));
    const angle = Math.atan2(toY - fromY, toX - fromX);
    context.strokeStyle = context.fillStyle = this.colour("ink");
    context.lineWidth = weight;
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(toX, toY);
    context.stroke();
    context.beginPath();
    context.moveTo(toX, toY);
    for (const turn of [-0.45, 0.45]) {
      context.lineTo(
        toX - (4 + 2 * weight) * Math.cos(angle + turn),
        toY - (4 + 2 * weight) * Math.sin(angle + turn),
      );
    }
    context.fill();
  }
}
