// The pages that a snapshot holds, by the states that they stand for. `exports/snapshot/content.py` describes them.

export class HeldPages {
  constructor({ pages, parts, texts, fields, variants }) {
    Object.assign(this, { parts, texts, fields, variants });
    this.pages = new Map(pages.map(([key, page]) => [JSON.stringify(key), page]));
  }

  // Parts that pages share are stored once, and stand in as {"@": their position}.
  expand(value) {
    if (Array.isArray(value)) return value.map((item) => this.expand(item));
    if (value === null || typeof value !== "object") return value;
    if (typeof value["@"] === "number") return this.expand(this.parts[value["@"]]);
    if (value.codes && value.texts) return { codes: value.codes, levels: value.texts.map((text) => this.texts[text]) };
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.expand(item)]));
  }

  reads(view, field) {
    return this.fields[view]?.includes(field) ?? false;
  }

  stored(state) {
    const fields = this.fields[state.view] ?? [];
    return this.pages.get(JSON.stringify([state.view, ...fields.map((field) => state[field] ?? "")]));
  }

  // The state with as many of its variants, such as the grouping, as a page is held for. Null if none is.
  closest(state) {
    const plain = { ...state, ...Object.fromEntries(this.variants.map((field) => [field, ""])) };
    const withOne = this.variants.map((field) => ({ ...plain, [field]: state[field] }));
    return [state, ...withOne.filter((one) => this.variants.some((field) => one[field])), plain].find((one) =>
      this.stored(one),
    );
  }

  cards(state) {
    return this.expand(this.stored(state));
  }

  // The option that a choice shows while its field is not set.
  defaultOf(state, field) {
    const plain = this.closest({ ...state, [field]: "" });
    const cards = plain ? this.stored(plain).map((card) => this.parts[card["@"]] ?? card) : [];
    return this.expand(cards.flatMap(({ controls }) => controls)).find((found) => found.field === field)?.value;
  }
}
