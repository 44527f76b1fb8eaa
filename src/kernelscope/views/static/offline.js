// The entry point of a snapshot, which holds its pages ready-made. `exports/snapshot/content.py` describes them.

import { fromBase64 } from "./dom.js";
import { formatQuantity, parseSpan } from "./format.js";
import { App } from "./shell.js";

const NOT_HELD = { text: "This snapshot does not hold that page, so this is the nearest one." };
const SPAN_IGNORED = {
  text: "The figures on this page are not those of the span. In a snapshot, it narrows only Kernels, Roofline and Stalls.",
  tone: "warn",
};

class Offline {
  constructor(content) {
    Object.assign(this, content);
    this.pages = new Map(content.pages.map(([key, page]) => [JSON.stringify(key), page]));
  }

  // Parts that pages share are stored once, and stand in as {"@": their position}.
  expand(value) {
    if (Array.isArray(value)) return value.map((item) => this.expand(item));
    if (value === null || typeof value !== "object") return value;
    if (typeof value["@"] === "number") return this.expand(this.parts[value["@"]]);
    if (value.codes && value.texts) return { codes: value.codes, levels: value.texts.map((text) => this.texts[text]) };
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.expand(item)]));
  }

  stored(state) {
    const fields = this.fields[state.view] ?? [];
    const cards = this.pages.get(JSON.stringify([state.view, ...fields.map((field) => state[field] ?? "")]));
    return cards && { state, cards: this.expand(cards) };
  }

  // A page by launch serves every region and span, which keeps only its own rows and points.
  narrowed(state, members) {
    const narrows = members && this.narrowing.includes(state.view);
    const whole = narrows && this.stored({ ...this.plain(state), region: "", by: "launch" });
    if (!whole) return null;
    const keep = new Set(members);
    for (const card of whole.cards) {
      card.controls = [];
      for (const block of card.blocks) block.keep = keep;
    }
    return { state, cards: whole.cards };
  }

  plain(state) {
    return { ...state, ...Object.fromEntries(this.variants.map((field) => [field, ""])) };
  }

  // The page that was asked for, or else: its kernel's main launch, the whole run's timeline, or the kernel table.
  nearest(asked, members, kernels) {
    const narrowed = this.narrowed(asked, members);
    const exact = narrowed ?? this.stored(asked) ?? this.stored(this.plain(asked));
    if (exact) return { page: exact, held: true, narrowed };
    const launch = String(kernels.find(({ key }) => key === asked.kernel)?.stand_in);
    const instead = { kernel: { launch }, timeline: { region: "" } }[asked.view];
    const near = instead && this.stored({ ...asked, ...instead });
    if (near) return { page: near };
    const list = { ...this.plain(asked), view: "kernels" };
    const listed = this.narrowed(list, members);
    return { page: listed ?? this.stored(list) ?? this.stored({ ...list, region: "" }), narrowed: listed };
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

  page(wanted) {
    const side = Object.hasOwn(this.sides, wanted.side) ? wanted.side : "";
    const { kernels, regions, span: field, times } = this.sides[side];
    const { title, ...chosen } = chosenKernel(kernels, wanted);
    const asked = { ...wanted, ...this.fixed, ...chosen, side, view: wanted.view || this.start.view };
    const region = regions.find(({ key }) => key === asked.region) ?? regions[0];
    const span = parseSpan(asked[field]);
    const members = times && (asked.region || span) ? membersOf(asked.region && region.members, span, times) : null;
    const { page, held, narrowed } = this.nearest(asked, members, kernels);
    const { state, cards } = page;
    const frame = this.expand(region.frame);
    const spans = this.showSpans(state, cards, frame);
    const ignored = spans && !narrowed && state.view !== "kernel";
    if (span && members) frame.extent += ` · ${members.length.toLocaleString("en-US")} in the span`;
    const notices = [...this.notices, ...(held ? [] : [NOT_HELD]), ...(ignored ? [SPAN_IGNORED] : [])];
    return {
      state: Object.fromEntries(Object.entries(state).filter(([, value]) => value)),
      kernel_title: title,
      frame: { ...frame, omissions: this.omissions, notices },
      cards,
    };
  }
}

// The launches that are of the region, if one is given, and that run in the span, if one is.
function membersOf(region, span, { launches, steps, durations }) {
  if (!span) return region;
  const inRegion = region && new Set(region);
  let start = 0;
  return launches.filter((launch, at) => {
    start += steps[at];
    return start < span[1] && start + Math.max(1, durations[at]) > span[0] && (!inRegion || inRegion.has(launch));
  });
}

// A launch counts only if it is of the kernel that the link names, by its key or in older links by its short name.
function chosenKernel(kernels, { kernel = "", launch = "" }) {
  const ownerOf = (id) => kernels.find(({ launches }) => launches.includes(id));
  const named = kernels.find(({ key }) => key === kernel) ?? kernels.find(({ short_name }) => short_name === kernel);
  const linked = launch ? Number(launch) : null;
  const agreed = !kernel || (ownerOf(linked) && ownerOf(linked) === ownerOf(named?.stand_in));
  const id = agreed ? linked : named?.stand_in;
  const found = ownerOf(id) ?? named;
  return { kernel: found?.key ?? kernel, launch: String(id ?? ""), title: found?.title ?? kernel };
}

async function unpack(base64) {
  return new Response(new Blob([fromBase64(base64)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const held = await unpack(document.getElementById("content").textContent);
const snapshot = new App(new Offline(held), { ownsPage: true });
document.body.append(snapshot.element);
snapshot.start(held.start);
