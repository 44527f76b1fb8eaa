// Where each heading and row of the timeline lies, from top to bottom.

export const RULER_HEIGHT = 24;
export const GUTTER = 150;

const HEADING_HEIGHT = 22;
const ROW_HEIGHTS = { stream: 22, idle: 14 };
const ROW_HEIGHT = 17;
const THIN_ROW_HEIGHT = 6;
const LANE_MARGIN = 3;
const ROWS_AT_FIRST = 2;

// `toggled` holds the keys of the groups that the reader has closed, and of the lanes that they have opened.
export function layOut(runs, toggled) {
  const strips = [];
  let y = 0;
  const add = (strip, height) => {
    strips.push({ ...strip, y, height });
    y += height;
  };
  for (const run of runs) {
    run.top = y;
    for (const [number, group] of run.groups.entries()) {
      const key = `${run.field}/${number}`;
      add({ run, heading: group.title, key, open: !toggled.has(key) }, HEADING_HEIGHT);
      for (const lane of toggled.has(key) ? [] : group.lanes) {
        const key = lane.rows > ROWS_AT_FIRST + 1 && lane.kind !== "stream" ? `${run.field}/row ${lane.row}` : null;
        const rows = key && !toggled.has(key) ? ROWS_AT_FIRST : lane.rows;
        y += LANE_MARGIN;
        for (let depth = 0; depth < rows; depth++) {
          const label = depth === 0 ? lane.label : depth === 1 && rows < lane.rows ? `${lane.rows - rows} deeper` : "";
          const strip = { run, lane, row: lane.row + depth, label, minor: depth > 0, key, open: rows === lane.rows };
          add(strip, isSeldomUsed(strip) ? THIN_ROW_HEIGHT : (ROW_HEIGHTS[lane.kind] ?? ROW_HEIGHT));
        }
      }
      y += toggled.has(key) ? 0 : LANE_MARGIN;
    }
    run.bottom = y;
  }
  return { strips, height: y };
}

// A stream or a thread has further rows only where its bars overlap, which is mostly by a rounding of their times.
function isSeldomUsed({ run, lane, row, label }) {
  const { firsts } = run.whole;
  const count = (at) => firsts[at + 1] - firsts[at];
  return !label && ["stream", "calls"].includes(lane.kind) && count(row) < count(lane.row) / 10;
}
