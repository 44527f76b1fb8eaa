// Cuts a snapshot's blocks down to a region or a span. `exports/snapshot/content.py` describes each way.
// A part has the `region`'s key, and by side the `members` and `kernels` inside it.

import { valueAt } from "./cells.js";

const NO_ROWS = { kind: "notice", text: "None in what is selected.", tone: "" };
const NO_BAR = { kind: "notice", text: "This chart has no bar for the region.", tone: "" };

const ROWS_KEPT = {
  launches: ({ links }, { members }) => rowsWhere(links.launch, (launch) => members.has(launch)),
  kernels: ({ links }, { kernels }) => rowsWhere(links.kernel, (kernel) => !kernels || kernels.has(kernel)),
  region: ({ within }, { region }) => rowsWhere(within, (key) => key === region),
  below: ({ within }, { region }) => rowsWhere(within, (key) => isWithin(key, region)),
  subtree: ({ links, depths }, { region }) => {
    const [root] = rowsWhere(links.region, (key) => key === region);
    if (root === undefined) return [];
    const end = depths.findIndex((depth, row) => row > root && depth <= depths[root]);
    return Array.from({ length: (end < 0 ? depths.length : end) - root }, (_, offset) => root + offset);
  },
};

export function narrowedCard(card, part) {
  const blocks = card.blocks.map((block) => narrowedBlock(block, part)).filter(Boolean);
  const isTable = ({ kind }) => kind === "table";
  if (!card.blocks.some(isTable) || blocks.some(isTable)) return { ...card, blocks };
  return { ...card, blocks: [NO_ROWS, ...blocks.filter(({ kind }) => kind !== "legend")] };
}

function narrowedBlock(block, part) {
  const own = (byRegion) => (Object.hasOwn(byRegion, part.region) ? byRegion[part.region] : null);
  if (block.kind === "by_region") return own(block.blocks);
  if (!block.narrow) return block;
  if (block.kind === "table") return withRows(block, ROWS_KEPT[block.narrow](block, part));
  if (block.narrow === "zoom") return own(block.by_region) === null ? NO_BAR : { ...block, zoom: own(block.by_region) };
  if (block.narrow === "launches") return { ...block, keep: [...part.members] };
  const extents = Object.values(block.by_region).map(own).filter(Boolean);
  const focus = [Math.min(...extents.map(([start]) => start)), Math.max(...extents.map(([, end]) => end))];
  const runs = block.runs.map((run) => fadedOutside(run, part.membersOf(run.side)));
  return { ...block, runs, focus: extents.length ? focus : block.focus };
}

// A key is a path, and then the range's kind and domain if those are not the default. Names have their @ escaped.
function isWithin(key, region) {
  const [[path, domain], [outer, outerDomain]] = [key, region].map((text) =>
    /^((?:\\.|[^@\\])*)(.*)$/s.exec(text).slice(1),
  );
  return domain === outerDomain && (path === outer || path.startsWith(`${outer}/`));
}

function rowsWhere(vector, keeps) {
  return (vector.codes ?? vector).flatMap((_, row) => (keeps(valueAt(vector, row)) ? [row] : []));
}

function withRows(table, rows) {
  if (!rows.length) return null;
  const picked = (values) => rows.map((row) => values[row]);
  const cut = (vector) => vector && (vector.codes ? { ...vector, codes: picked(vector.codes) } : picked(vector));
  const cutEach = (vectors) => Object.fromEntries(vectors.map(([name, vector]) => [name, cut(vector)]));
  const columns = table.columns.map((column) => {
    if (column.parts) return { ...column, parts: column.parts.map((part) => ({ ...part, values: cut(part.values) })) };
    const vectors = Object.entries(column).filter(([, value]) => value?.codes || Array.isArray(value));
    const saved = column.saved && [column.saved[0], cut(column.saved[1])];
    return { ...column, ...cutEach(vectors), saved };
  });
  const depths = table.depths && picked(table.depths).map((depth) => depth - table.depths[rows[0]]);
  return {
    ...table,
    rows: rows.length,
    columns: columns.map((column) => (column.key === "share" ? ofTheRowsLeft(column, table.narrow) : column)),
    links: cutEach(Object.entries(table.links)),
    chosen_among: cut(table.chosen_among),
    depths,
  };
}

// A share is of what is selected: of all the launches that are left, or of the tree's new root.
function ofTheRowsLeft(column, narrow) {
  const whole = { launches: column.values.reduce((sum, share) => sum + share, 0), subtree: column.values[0] }[narrow];
  return whole ? { ...column, values: column.values.map((share) => (share === null ? null : share / whole)) } : column;
}

// Each style and each kind of bar gets a faded twin.
function fadedOutside(run, members) {
  const { bars, styles } = run;
  if (!members || !bars.launch.length) return run;
  const twice = (vector) => (vector.codes ? { ...vector, codes: twice(vector.codes) } : [...vector, ...vector]);
  const kinds = Object.fromEntries(Object.entries(bars.kinds).map(([name, vector]) => [name, twice(vector)]));
  const count = bars.kinds.style.length;
  kinds.style = kinds.style.map((style, kind) => (kind < count ? style : style + styles.length));
  const isOutside = (bar) => bars.launch[bar] >= 0 && !bars.merged[bar] && !members.has(bars.launch[bar]);
  return {
    ...run,
    styles: [...styles, ...styles.map((style) => ({ ...style, faded: true }))],
    bars: { ...bars, kinds, kind: bars.kind.map((kind, bar) => (isOutside(bar) ? kind + count : kind)) },
  };
}
