// Where things are on the canvas: times across it, and cores and their lanes down it.

const LABEL_WIDTH = 132;
const RULER_HEIGHT = 24;
const HEADING_HEIGHT = 24;
const WORK_HEIGHT = 20;
const NESTED_HEIGHT = 3;
const SYNC_HEIGHT = 6;
const LANE_HEIGHT = WORK_HEIGHT + SYNC_HEIGHT + 5;
const BOTTOM_MARGIN = 12;
const HIT_PIXELS = 3;
const NARROWEST_SPAN = 40; // Ticks.

function placeTrack(track, top, height) {
  if (track) Object.assign(track, { top, height });
}

function layOutOpen(core) {
  core.lanes.forEach((lane, index) => {
    lane.top = core.top + HEADING_HEIGHT + index * LANE_HEIGHT;
    placeTrack(lane.work, lane.top, WORK_HEIGHT);
    placeTrack(lane.sync, lane.top + WORK_HEIGHT + 1, SYNC_HEIGHT);
  });
}

/** The work of its pipes becomes thin lines beside its name, and the rest has no height. */
function layOutClosed(core) {
  for (const lane of core.lanes) for (const track of [lane.work, lane.sync]) placeTrack(track, core.top, 0);
  const pipes = core.lanes.filter((lane) => lane.work && lane.pipe !== "other" && lane.name !== "FLOWCTRL");
  const pitch = Math.min(5, (HEADING_HEIGHT - 5) / pipes.length);
  pipes.forEach((lane, index) => placeTrack(lane.work, core.top + 3 + index * pitch, pitch - 1));
}

class Viewport {
  constructor(trace) {
    Object.assign(this, { trace, width: 0, height: 0, scroll: 0 });
    const margin = (trace.to - trace.from) / 100;
    this.bounds = [trace.from - margin, Math.max(trace.to + margin, trace.from + NARROWEST_SPAN)];
    this.show(...this.bounds);
  }

  get span() {
    return this.to - this.from;
  }

  get ticksPerPixel() {
    return this.span / Math.max(1, this.width - LABEL_WIDTH);
  }

  xOf(time) {
    return LABEL_WIDTH + (time - this.from) / this.ticksPerPixel;
  }

  timeAt(x) {
    return this.from + (x - LABEL_WIDTH) * this.ticksPerPixel;
  }

  show(from, to) {
    const [least, most] = this.bounds;
    const span = Math.min(Math.max(to - from, NARROWEST_SPAN), most - least);
    this.from = Math.min(Math.max((from + to - span) / 2, least), most - span);
    this.to = this.from + span;
  }

  /** The time under `x` stays there. */
  zoom(factor, x) {
    const pivot = x >= LABEL_WIDTH ? this.timeAt(x) : (this.from + this.to) / 2;
    const scale = Math.max(1 / factor, NARROWEST_SPAN / this.span);
    this.show(pivot - (pivot - this.from) * scale, pivot + (this.to - pivot) * scale);
  }

  pan(pixels) {
    const ticks = pixels * this.ticksPerPixel;
    this.show(this.from + ticks, this.to + ticks);
  }

  /** Gives each core and track its `top` and `height`. */
  layOut() {
    let top = RULER_HEIGHT;
    for (const core of this.trace.cores) {
      core.top = top;
      core.height = HEADING_HEIGHT + (core.open ? core.lanes.length * LANE_HEIGHT : 0);
      (core.open ? layOutOpen : layOutClosed)(core);
      top += core.height;
    }
    this.fullHeight = top + BOTTOM_MARGIN;
  }

  coresInSight() {
    const isSeen = (core) => core.top + core.height > this.scroll && core.top < this.scroll + this.height;
    return this.trace.cores.filter(isSeen);
  }

  /** What is under a point: a core's heading as `core`, or an instruction as `row`. */
  hit(x, canvasY) {
    const y = canvasY + this.scroll;
    const core = this.trace.cores.find((each) => y >= each.top && y < each.top + each.height);
    if (!core || canvasY < RULER_HEIGHT) return { row: NONE };
    if (y < core.top + HEADING_HEIGHT) return { core, row: NONE };
    const lane = core.lanes[Math.floor((y - core.top - HEADING_HEIGHT) / LANE_HEIGHT)];
    const track = y < lane.top + WORK_HEIGHT ? (lane.work ?? lane.sync) : lane.sync;
    if (!track || x < LABEL_WIDTH) return { row: NONE };
    const atFoot = y > track.top + WORK_HEIGHT - 2 * NESTED_HEIGHT;
    return { row: track.strip.rowAt(this.timeAt(x), HIT_PIXELS * this.ticksPerPixel, atFoot) };
  }
}
