// A table that is too long to send. Python sorts and searches all of it, and sends a page of rows at a time.

import { download, fill } from "./dom.js";
import { csvHeading, csvRows, Table } from "./table.js";

const PAGE_ROWS = 120;
const DOWNLOAD_ROWS = 50_000;

export class PagedTable extends Table {
  // `ask(query)` gives the table's block with only the rows of `query`.
  constructor(block, app, memory, ask) {
    super(block, app, memory);
    this.ask = ask;
  }

  get total() {
    return this.block.paged.total;
  }

  // The rows that came with the card stand until the reader wants others.
  mount() {
    const { sort, search, scrolls } = this.memory;
    if (sort || search || scrolls.get(this.total)?.drawn > this.block.rows) {
      this.scroller.style.height = this.block.height;
      return this.refresh(scrolls.get(this.total)?.drawn).then(() => this.restoreScroll());
    }
    this.show(this.block);
    this.restoreScroll();
  }

  refresh(count = PAGE_ROWS) {
    return this.fetch(0, Math.max(PAGE_ROWS, count), (block) => {
      this.scroller.style.height = "";
      this.show(block);
    });
  }

  show(block) {
    this.block = block;
    this.drawHead(block.paged.matching);
    fill(this.body, this.lines(block));
  }

  drawMore() {
    const drawn = this.body.childElementCount;
    if (this.awaited || drawn >= this.block.paged.matching) return;
    // The first rows were worked out apart from the rest, which may have more columns.
    if (!this.fetched) this.refresh(drawn + PAGE_ROWS);
    else this.fetch(drawn, PAGE_ROWS, (block) => this.body.append(...this.lines(block)));
  }

  lines(block) {
    return Array.from({ length: block.rows }, (_, row) => this.line(row, block));
  }

  query(start, count) {
    const { sort = "", descending = false, search = "" } = this.memory;
    return { sort, descending, search, start, count };
  }

  // One request at a time, and of those that wait only the last, so that typing does not queue one for each letter.
  fetch(start, count, draw) {
    const [before, turn] = [this.awaited, (this.turn = {})];
    const answer = async () => {
      await before;
      const block = this.turn === turn && (await this.ask(this.query(start, count)));
      if (this.turn !== turn || !this.element.isConnected) return;
      Object.assign(this, { awaited: null, fetched: true });
      this.app.redrawing(() => draw(block));
    };
    return (this.awaited = this.app.whileBusy(this.app.reporting(answer)));
  }

  save() {
    const query = this.query(0, DOWNLOAD_ROWS);
    return this.app.reporting(async () => {
      const pieces = [];
      for (let start = 0, matching = 1; start < matching; start += DOWNLOAD_ROWS) {
        this.app.progress("Writing the rows…", start / matching);
        const block = await this.ask({ ...query, start });
        matching = block.paged.matching;
        pieces.push(start ? "" : csvHeading(block), csvRows(block, [...Array(block.rows).keys()]));
      }
      download(`${this.block.download}.csv`, "text/csv", pieces.join(""));
    });
  }
}
