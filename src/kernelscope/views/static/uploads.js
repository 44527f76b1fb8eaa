// Takes the files that the reader picks or drops, one after the other, and opens those that can be read.

import { fill, h } from "./dom.js";
import { notice } from "./notice.js";
import { openReports } from "./navigation.js";

export class Uploads {
  constructor(app) {
    Object.assign(this, { app, waiting: [], names: new Set() });
    this.failures = h("div.failures");
    app.element.addEventListener("dragover", (event) => event.preventDefault());
    app.element.addEventListener("drop", (event) => {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      this.take([...event.dataTransfer.files]);
    });
  }

  button() {
    const onchange = () => {
      this.take([...input.files]);
      input.value = ""; // or picking the same file again, once repaired, would be no change
    };
    const input = h("input", { type: "file", multiple: true, hidden: true, onchange });
    const title = "Upload one report, two to compare, or the steps of a series. You can also drop files on the page.";
    return [input, h("button.quiet", { title, onclick: () => input.click() }, "Open…")];
  }

  // Files that come during an upload join it.
  take(files) {
    this.waiting.push(...files);
    if (!this.running && files.length) this.app.whileBusy(this.run());
  }

  async run() {
    this.running = true;
    fill(this.failures);
    const opened = [];
    let tried = 0;
    for (; this.waiting.length; tried++) {
      const file = this.waiting.shift();
      try {
        opened.push(await this.app.host.upload(file));
      } catch ({ message }) {
        this.report(message.startsWith(file.name) ? message : `${file.name}: ${message}`);
      }
    }
    this.running = false;
    this.app.progress(null);
    if (opened.length) await this.open(opened, tried === 1);
  }

  // The failures outlast the page that the good files open.
  report(text) {
    const line = notice({ text, tone: "bad" });
    line.append(h("button.dismiss", { "aria-label": "Dismiss", onclick: () => line.remove() }));
    this.failures.append(line);
    this.app.position.scrollTo();
  }

  // A file on its own joins the uploads that are on show. Several together start afresh.
  open(opened, alone) {
    const shown = openReports(this.app.wanted);
    const joins = alone && shown.every((name) => this.names.has(name));
    for (const name of opened) this.names.add(name);
    const reports = joins ? [...shown, ...opened] : opened;
    const sides = { baseline: reports[0], candidate: reports.length > 1 ? reports.at(-1) : "" };
    const state = { ...sides, steps: reports.length > 2 ? reports.join("\n") : "" };
    return joins ? this.app.go({ ...state, view: "" }) : this.app.open(state, "pushState");
  }
}
