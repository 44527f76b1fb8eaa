// The bars of one run as typed arrays, row after row and in order of time. `views/payloads.py` describes them.

import { valueAt } from "./cells.js";

export class Bars {
  constructor(sent) {
    const count = sent.steps.length;
    const typed = (Type, values, absent) => (values.length ? Type.from(values) : new Type(count).fill(absent));
    Object.assign(this, {
      window: sent.window,
      resolution: sent.resolution,
      kinds: sent.kinds,
      kind: Int32Array.from(sent.kind),
      style: Int32Array.from(sent.kind, (kind) => sent.kinds.style[kind]),
      duration: Float64Array.from(sent.duration),
      merged: typed(Int32Array, sent.merged, 0),
      busy: typed(Float64Array, sent.busy, 0),
      launch: typed(Int32Array, sent.launch, -1),
      call: typed(Int32Array, sent.call, -1),
      start: new Float64Array(count),
      reach: new Float64Array(count), // the latest end so far in its row, which unlike the ends is sorted
      firsts: [0],
    });
    let time = 0;
    for (const length of sent.lengths) {
      const first = this.firsts.at(-1);
      for (let bar = first, reach = -Infinity; bar < first + length; bar++) {
        this.start[bar] = time += sent.steps[bar];
        this.reach[bar] = reach = Math.max(reach, time + this.duration[bar]);
      }
      this.firsts.push(first + length);
    }
  }

  covers(from, to) {
    return this.window[0] <= from && to <= this.window[1];
  }

  // The positions of a row's bars that may touch these times: the first, and one past the last.
  between(row, from, to) {
    const [first, end] = [this.firsts[row], this.firsts[row + 1]];
    return [firstFrom(this.reach, first, end, from), firstFrom(this.start, first, end, to)];
  }

  // The bar at a time, or else the nearest within `slack`, so that one thinner than the pointer can be hit.
  nearest(row, time, slack) {
    const [first, end] = this.between(row, time - slack, time + slack);
    let [found, least] = [-1, slack];
    for (let bar = first; bar < end; bar++) {
      const distance = Math.max(0, this.start[bar] - time, time - this.start[bar] - this.duration[bar]);
      if (distance <= least) [found, least] = [bar, distance];
    }
    return found;
  }

  // What was merged together with a merged bar: one bar for each colour, the busiest first.
  mergedWith(row, bar) {
    const [first, end] = this.between(row, this.start[bar], this.start[bar] + 1);
    const near = Array.from({ length: end - first }, (_, offset) => first + offset);
    const together = near.filter((other) => this.merged[other] && this.start[other] === this.start[bar]);
    return together.sort((a, b) => this.busy[b] - this.busy[a]);
  }

  // A host call and the GPU work that it asked for, whichever of them `bar` is.
  tiedTo(bar) {
    const tied = [];
    const call = this.call[bar];
    for (let at = this.call.indexOf(call); call >= 0 && at >= 0; at = this.call.indexOf(call, at + 1)) {
      if (at !== bar) tied.push({ bar: at, row: firstFrom(this.firsts, 0, this.firsts.length, at + 1) - 1 });
    }
    return tied;
  }

  text(field, bar) {
    return valueAt(this.kinds[field], this.kind[bar]) ?? "";
  }
}

function firstFrom(sorted, low, high, value) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
