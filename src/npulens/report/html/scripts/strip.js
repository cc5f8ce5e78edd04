// A row of slices, by start time, that says in logarithmic time what lies at an instant and how busy a span is.
//
// Neighbours on a pipe overlap. A slice is drawn from where those before it end, so that each can be seen:
//
//     scheduled   [ load a      ]           drawn   [ load a      ][ b ]
//                      [ load b      ]

const NONE = -1;

/** How many of the rising `values` are at most `limit`. */
function countUpTo(values, limit) {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Strip {
  constructor(columns, rows) {
    this.rows = rows;
    this.starts = new Int32Array(rows.length);
    this.ends = new Int32Array(rows.length);
    this.reach = new Int32Array(rows.length); // The latest end so far.
    this.covered = new Int32Array(rows.length); // The time with something in flight, up to `reach`.
    let reach = 0;
    let covered = 0;
    for (let at = 0; at < rows.length; at++) {
      const start = (this.starts[at] = columns.start[rows[at]]);
      const end = (this.ends[at] = start + columns.length[rows[at]]);
      this.covered[at] = covered += Math.max(0, end - Math.max(start, reach));
      this.reach[at] = reach = Math.max(reach, end);
    }
  }

  /** The first place that may touch the span, and the place after the last. */
  between(from, to) {
    return [countUpTo(this.reach, from - 1), countUpTo(this.starts, to)];
  }

  busyUntil(time) {
    const last = countUpTo(this.starts, time) - 1;
    return last < 0 ? 0 : this.covered[last] - Math.max(0, this.reach[last] - time);
  }

  /** Whether the slice lies wholly within earlier ones. It is then drawn as a stripe along their foot. */
  isNested(at) {
    return at > 0 && this.ends[at] <= this.reach[at - 1] && this.starts[at] < this.reach[at - 1];
  }

  drawnStart(at) {
    return at === 0 || this.isNested(at) ? this.starts[at] : Math.max(this.starts[at], this.reach[at - 1]);
  }

  /** The row that is drawn nearest to `time`, within `slack`; of equals, the latest if `preferNested`. */
  rowAt(time, slack, preferNested) {
    let best = NONE;
    let least = slack;
    const [first, stop] = this.between(time - slack, time + slack);
    for (let at = first; at < stop; at++) {
      const distance = Math.max(this.drawnStart(at) - time, time - this.ends[at], 0);
      if (distance < least || (distance === least && preferNested)) [best, least] = [this.rows[at], distance];
    }
    return best;
  }
}
