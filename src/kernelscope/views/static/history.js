// The link in the address bar, and what the browser remembers beside the state: each table's order, search and
// scroll, and the timeline's zoom.

const REMEMBERED = /^(sort|search|window)\.(.+)/;
// Older links name a table by its card and its place among the card's blocks, whatever the view.
const OF_NO_VIEW = /^(.+)\/(\d+)$/;

export class History {
  constructor(ownsPage) {
    this.ownsPage = ownsPage;
    this.memories = new Map();
    for (const [key, value] of this.link()) {
      const [, field, owner] = REMEMBERED.exec(key) ?? [];
      if (field === "sort") Object.assign(this.memory(owner), { sort: value.slice(1), descending: value[0] === "-" });
      else if (field) this.memory(owner)[field] = value;
    }
  }

  link() {
    return this.ownsPage ? [...new URLSearchParams(location.search)] : [];
  }

  linkedState() {
    return Object.fromEntries(this.link().filter(([key]) => !key.includes(".")));
  }

  memory(key) {
    if (!this.memories.has(key)) this.memories.set(key, {});
    return this.memories.get(key);
  }

  // By its place among the card's tables, which a notice or a button above it does not move.
  tableMemory(view, card, blocks, index) {
    const isTable = (block) => block?.kind === "table";
    const before = blocks.slice(0, index).filter(isTable).length;
    const memory = this.memory([view, card, ...(before ? [before + 1] : [])].join("."));
    for (const [key, older] of this.memories) {
      const [, olderCard, place] = OF_NO_VIEW.exec(key) ?? [];
      if (olderCard !== card || (Number(place) !== index && isTable(blocks[place]))) continue;
      Object.assign(memory, older);
      this.memories.delete(key);
    }
    return memory;
  }

  record(state, method) {
    if (!this.ownsPage) return;
    const remembered = [...this.memories].flatMap(([owner, { sort, descending, search, window }]) => [
      [`sort.${owner}`, sort && `${descending ? "-" : "+"}${sort}`],
      [`search.${owner}`, search],
      [`window.${owner}`, window],
    ]);
    const query = `?${new URLSearchParams([...Object.entries(state), ...remembered.filter(([, value]) => value)])}`;
    if (query !== location.search) history[method](null, "", query);
  }
}

// Sandboxed previews, as in mail clients, throw on any access to storage. Nothing then outlasts the page.
export function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}
