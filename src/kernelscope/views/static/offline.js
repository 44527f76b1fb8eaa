// The entry point of a snapshot, which finds each state's page among those that it holds ready-made.

import { fromBase64 } from "./dom.js";
import { formatQuantity, parseSpan } from "./format.js";
import { HeldPages } from "./held_pages.js";
import { narrowedCard } from "./narrowing.js";
import { App } from "./shell.js";

const EVERY_REGION = "@every";
const NOT_HELD = { text: "This snapshot does not hold that page, so this is the nearest one.", tone: "warn" };
const NO_SUCH_REGION = { kind: "notice", text: "This run has no launch in that region. Choose another.", tone: "bad" };
const SPAN_IGNORED = {
  text: "The figures on this page are not those of the span. In a snapshot, it narrows only the tables by launch.",
  tone: "warn",
};
const LAUNCH_OUTSIDE = { text: "No launch of this kernel lies in the region. This one is from outside.", tone: "warn" };

class Offline {
  constructor(content) {
    Object.assign(this, content, { held: new HeldPages(content) });
    for (const side of Object.values(this.sides)) side.regions = new Map(side.regions.map((one) => [one.key, one]));
  }

  page(wanted) {
    const sideName = Object.hasOwn(this.sides, wanted.side) ? wanted.side : "";
    const side = this.sides[sideName];
    const asked = { ...wanted, ...this.fixed, side: sideName, view: wanted.view || this.start.view };
    const part = this.partOf(asked, side);
    const { title, notices: ofKernel, ...chosen } = chosenKernel(side.kernels, asked, part.members);
    Object.assign(asked, chosen);
    const exact = this.find(asked, part);
    const { state, source } = exact ?? this.nearest(asked, part, side.kernels);
    const cards = this.cards(state, source, part, side);
    const frame = this.frame(state, side, part);
    const spans = this.showSpans(state, cards, frame);
    const isKernel = state.view === "kernel";
    const ignored = spans && !isKernel && !this.isByLaunch(source);
    const notices = [...this.notices, !exact && NOT_HELD, ignored && SPAN_IGNORED, ...(isKernel ? ofKernel : [])];
    return {
      state: Object.fromEntries(Object.entries(state).filter(([, value]) => value)),
      kernel_title: title,
      frame: { ...frame, omissions: this.omissions, notices: notices.filter(Boolean) },
      cards,
    };
  }

  // What `narrowing.js` cuts blocks down to. A run that is too long to list its launches has no members.
  partOf(asked, { kernels, span: field, times }) {
    const region = asked.region ?? "";
    const membersOf = (name) => {
      const side = this.sides[name === "baseline" ? "" : name];
      return region && side.times ? new Set(side.regions.get(region)?.members) : null;
    };
    const span = times && parseSpan(asked[field]);
    const members = span ? launchesIn(span, times, membersOf(asked.side)) : membersOf(asked.side);
    const inside = members && kernels.filter(({ launches }) => launches.some((launch) => members.has(launch)));
    return { region, span, members, membersOf, kernels: inside && new Set(inside.map(({ key }) => key)) };
  }

  isByLaunch({ view, by }) {
    return by === "launch" && this.held.reads(view, "by") && view !== "compare";
  }

  // The page's `state`, and that of its `source` among the held pages. Null if it is not held.
  find(asked, { members, span }) {
    if (asked.view === "pair") return this.findPair(asked);
    const byLaunch = { ...asked, region: "", by: "launch" };
    const listed = members && (span || asked.by === "launch") && this.held.closest(byLaunch);
    if (listed && this.isByLaunch(listed)) return { state: asked, source: listed };
    const source = this.held.closest(asked) ?? (asked.region && this.held.closest({ ...asked, region: EVERY_REGION }));
    return source ? { state: asked, source } : null;
  }

  // A pair that lies whole in a region has the whole run's page, under another number.
  findPair(asked) {
    const { region = "", pair_key: key } = asked;
    const home = key ? [region, ""].find((name) => Object.hasOwn(this.pairs[name] ?? {}, key)) : region;
    if (home === undefined) return null;
    const source = { ...asked, region: home, pair: key ? String(this.pairs[home][key]) : asked.pair };
    return this.held.stored(source) ? { state: asked, source } : null;
  }

  // A kernel's main launch, or else the list that the page belongs to.
  nearest(asked, part, kernels) {
    const launch = String(kernels.find(({ key }) => key === asked.kernel)?.stand_in);
    const instead = { kernel: [{ launch }], pair: [{ view: "compare", pair: "", pair_key: "" }] }[asked.view] ?? [];
    return [...instead, { view: "kernels" }, { view: "kernels", region: "" }]
      .map((changes) => this.find({ ...asked, ...changes }, part))
      .find(Boolean);
  }

  cards(state, source, part, { regions }) {
    const { view, region } = state;
    if (region && !regions.has(region) && ["side", "region"].every((field) => this.held.reads(view, field))) {
      return [{ id: "problem", title: "", note: "", span: 12, controls: [], blocks: [NO_SUCH_REGION] }];
    }
    const narrows = source.region === EVERY_REGION || (part.members && this.isByLaunch(source));
    return this.held.cards(source).map((card) => ({
      ...(narrows ? narrowedCard(card, part) : card),
      controls: card.controls.map((spec) => this.withHeldOptions(spec, state, part)).filter(Boolean),
    }));
  }

  // No switch is offered that would do nothing.
  withHeldOptions(spec, state, part) {
    if (spec.kind !== "choice") return spec;
    const { field, options, value } = spec;
    const leadsThere = ([option]) => {
      const { source } = this.find({ ...state, [field]: option }, part) ?? {};
      const shown =
        source && this.held.reads(state.view, field) && (source[field] || this.held.defaultOf(source, field));
      return option === value || option === shown;
    };
    const held = options.filter(leadsThere);
    return held.length > 1 && { ...spec, options: held };
  }

  frame({ region: key }, { frame: stored, regions }, { span, members }) {
    const frame = this.held.expand(stored);
    const trail = key && !regions.has(key) ? [[key, { region: key }]] : [];
    for (let region = regions.get(key); region; region = regions.get(region.parent)) {
      trail.unshift([region.name, { region: region.key }]);
    }
    const extent = key ? (regions.get(key)?.extent ?? "") : frame.extent;
    const inSpan = span ? ` · ${members.size.toLocaleString("en-US")} in the span` : "";
    return { ...frame, crumbs: [...frame.crumbs, ...trail], extent: extent + inSpan };
  }

  // Pages are stored with no span selected. Says how many are.
  showSpans(state, cards, frame) {
    const sides = Object.entries(this.sides);
    const spans = sides
      .map(([side, { span: field }]) => [side, field, parseSpan(state[field])])
      .filter(([, , span]) => span);
    const runs = cards.flatMap(({ blocks }) => blocks).flatMap((block) => block.runs ?? []);
    for (const run of runs) run.span = parseSpan(state[run.field]);
    for (const [side, field, [start, end]] of spans) {
      const label = sides.length === 1 ? "Span" : side ? "Candidate span" : "Baseline span";
      frame.chips.push([
        `${label}: ${formatQuantity(end - start, "ns")} at ${formatQuantity(start, "ns")}`,
        { [field]: "" },
      ]);
    }
    return spans.length;
  }
}

// Those that run in the span, of the launches of the region if one is given.
function launchesIn([from, to], { launches, steps, durations }, ofRegion) {
  let start = 0;
  const inside = launches.filter((launch, at) => {
    start += steps[at];
    return start < to && start + Math.max(1, durations[at]) > from && (!ofRegion || ofRegion.has(launch));
  });
  return new Set(inside);
}

// A launch counts only if it is of the kernel that the link names, by its key or in older links by its short name.
// It is one of `members`, if the kernel has any there.
function chosenKernel(kernels, { kernel = "", launch = "" }, members) {
  const ownerOf = (id) => kernels.find(({ launches }) => launches.includes(id));
  const named = kernels.find(({ key }) => key === kernel) ?? kernels.find(({ short_name }) => short_name === kernel);
  const linked = launch ? Number(launch) : null;
  const agreed = !kernel || (ownerOf(linked) && ownerOf(linked) === ownerOf(named?.stand_in));
  const id = agreed ? linked : named?.stand_in;
  const found = ownerOf(id) ?? named;
  const inside = !members || members.has(id) ? id : found?.launches.find((other) => members.has(other));
  const moved = `Launch ${id} lies outside the region. This is launch ${inside}, the kernel's longest inside.`;
  const notices =
    inside === undefined ? [LAUNCH_OUTSIDE] : agreed && inside !== id ? [{ text: moved, tone: "warn" }] : [];
  return { kernel: found?.key ?? kernel, launch: String(inside ?? id ?? ""), title: found?.title ?? kernel, notices };
}

async function unpack(base64) {
  return new Response(new Blob([fromBase64(base64)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const content = await unpack(document.getElementById("content").textContent);
const snapshot = new App(new Offline(content), { ownsPage: true });
document.body.append(snapshot.element);
snapshot.start(content.start);
