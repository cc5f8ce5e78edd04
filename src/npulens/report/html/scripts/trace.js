// One launch's instructions: cores hold lanes, and a lane has a track of work and a track of flags.
// A row is one instruction, and times are in ticks.

class Track {
  constructor(trace, lane, first, count) {
    Object.assign(this, { trace, lane, first, count });
  }

  get strip() {
    return (this.built ??= this.stripOf(() => true));
  }

  /** The part of it that the marked source line issued. */
  get marked() {
    const { markedStacks, columns } = this.trace;
    if (this.markedFor !== markedStacks) {
      this.markedFor = markedStacks;
      this.markedStrip = this.stripOf((row) => markedStacks[columns.stack[row]]);
    }
    return this.markedStrip;
  }

  stripOf(wanted) {
    const rows = new Int32Array(this.count);
    let kept = 0;
    for (let row = this.first; row < this.first + this.count; row++) if (wanted(row)) rows[kept++] = row;
    return new Strip(this.trace.columns, rows.subarray(0, kept));
  }
}

class Trace {
  constructor({ header, columns }) {
    Object.assign(this, { header, columns, cores: [], tracks: [], markedStacks: null });
    let first = 0;
    for (const { core: coreNumber, lane: laneNumber, sync, count } of header.strips) {
      if (this.cores.at(-1)?.number !== coreNumber) {
        this.cores.push({ number: coreNumber, name: header.cores[coreNumber], lanes: [], open: false });
      }
      const core = this.cores.at(-1);
      if (core.lanes.at(-1)?.number !== laneNumber) {
        core.lanes.push({ number: laneNumber, core, ...header.lanes[laneNumber] });
      }
      const lane = core.lanes.at(-1);
      this.tracks.push((lane[sync ? "sync" : "work"] = new Track(this, lane, first, count)));
      first += count;
    }
    this.firstRows = this.tracks.map((track) => track.first);
    this.from = this.tracks.reduce((least, track) => Math.min(least, this.start(track.first)), Infinity);
    this.to = this.from + 1;
    for (let row = 0; row < first; row++) this.to = Math.max(this.to, this.end(row));
  }

  start(row) {
    return this.columns.start[row];
  }

  end(row) {
    return this.columns.start[row] + this.columns.length[row];
  }

  name(row) {
    return this.header.names[this.columns.name[row]];
  }

  frames(row) {
    return this.header.stacks[this.columns.stack[row]];
  }

  trackOf(row) {
    return this.tracks[countUpTo(this.firstRows, row) - 1];
  }

  isWork(row) {
    const track = this.trackOf(row);
    return track === track.lane.work;
  }

  /** The sets that a wait is paired with. */
  setsOf(row) {
    const { arrowSet, arrowWait } = this.columns;
    return [...arrowSet.subarray(countUpTo(arrowWait, row - 1), countUpTo(arrowWait, row))];
  }

  waitsOf(row) {
    const { arrowSet, arrowWait } = this.columns;
    return [...arrowWait.filter((_, arrow) => arrowSet[arrow] === row)];
  }

  /** Why it started no sooner, and the row behind that. The vendor's traces know only which set ends a wait. */
  holdUp(row) {
    const stall = this.header.stalls[this.columns.stall[row]];
    if (stall) return { stall, cause: this.columns.cause[row] };
    const [set] = this.setsOf(row);
    return set === undefined ? null : { stall: "FLAG", cause: set };
  }

  /** Marks what a source line issued, itself or through its calls, and gives those rows. */
  mark(place) {
    this.markedStacks = this.header.stacks.map((frames) => frames.some((frame) => frame.place === place));
    return this.tracks.map((track) => track.marked.rows).filter((rows) => rows.length);
  }

  /** `step` is the smallest difference that the text must show. */
  timeText(ticks, step = 0) {
    const { tickUs } = this.header;
    const decimals = step ? Math.max(0, Math.ceil(-Math.log10(step * tickUs) - 1e-6)) : 3;
    return `${(ticks * tickUs).toFixed(decimals)} µs`;
  }
}
