// The entry point of a snapshot, which holds its pages ready-made. `exports/snapshot/` writes them.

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
    const whole = state.region && this.stored({ ...state, region: "", by: "launch", level: "" });
    if (!whole) return null;
    const keep = new Set(members ?? []);
    for (const card of whole.cards) {
      card.controls = [];
      for (const block of card.blocks) block.keep = keep;
    }
    return { state, cards: whole.cards };
  }

  page(wanted) {
    const side = wanted.side === "candidate" && this.fixed.candidate ? "candidate" : "";
    const asked = { ...wanted, ...this.fixed, side, view: wanted.view || this.start.view };
    const standIn = !asked.launch && this.launches[side].find(([kernel]) => kernel === asked.kernel);
    if (standIn) [, asked.launch, asked.kernel] = standIn;
    const frames = new Map(this.frames[side]);
    const frame = this.expand(frames.get(asked.region) ?? frames.get(""));
    const plain = { ...asked, by: "", level: "" };
    const exact = this.stored(asked) ?? this.narrowed(asked, frame.members) ?? this.stored(plain);
    const list = { ...plain, view: "kernels" };
    const { state, cards } = exact ?? this.narrowed(list, frame.members) ?? this.stored(list);
    Object.assign(frame, { omissions: this.omissions, notices: [...this.notices, ...(exact ? [] : [NOT_HELD])] });
    return { state: Object.fromEntries(Object.entries(state).filter(([, value]) => value)), frame, cards };
  }
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const held = await unpack(document.getElementById("content").textContent);
const snapshot = new App(new Offline(held), { ownsPage: true });
document.body.append(snapshot.element);
snapshot.start(held.start);
