// The entry point of a snapshot, which holds its pages ready-made. `exports/snapshot/content.py` describes them.

import { App } from "./shell.js";

const NOT_HELD = { text: "This snapshot does not hold that page, so this is the nearest one." };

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

  // A page by launch serves every region, which keeps only its own rows and points.
  narrowed(state, members) {
    const narrows = state.region && this.narrowing.includes(state.view);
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

  page(wanted) {
    const side = Object.hasOwn(this.sides, wanted.side) ? wanted.side : "";
    const { kernels, regions } = this.sides[side];
    const { title, ...chosen } = chosenKernel(kernels, wanted);
    const asked = { ...wanted, ...this.fixed, ...chosen, side, view: wanted.view || this.start.view };
    const { frame: stored, members } = regions.find(({ key }) => key === asked.region) ?? regions[0];
    const exact = this.stored(asked) ?? this.narrowed(asked, members) ?? this.stored(this.plain(asked));
    const list = { ...this.plain(asked), view: "kernels" };
    const { state, cards } = exact ?? this.narrowed(list, members) ?? this.stored(list);
    const notices = [...this.notices, ...(exact ? [] : [NOT_HELD])];
    return {
      state: Object.fromEntries(Object.entries(state).filter(([, value]) => value)),
      kernel_title: title,
      frame: { ...this.expand(stored), omissions: this.omissions, notices },
      cards,
    };
  }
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
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const held = await unpack(document.getElementById("content").textContent);
const snapshot = new App(new Offline(held), { ownsPage: true });
document.body.append(snapshot.element);
snapshot.start(held.start);
