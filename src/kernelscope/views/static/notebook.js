// The entry point in a notebook's cell or in a user's Panel layout.

import { connect, whenConnected } from "./connection.js";
import { h } from "./dom.js";
import { App } from "./shell.js";

const PATIENCE_MS = 3000;
const SILENT = "Python is not answering, so this is a still picture. If you reopened the notebook, run it again.";

class EmbeddedApp extends App {
  // `alone` is the title of the one view to show, if it is not the whole dashboard.
  constructor(model) {
    const { ask, host } = connect(model, (...progress) => this.progress(...progress));
    const page = (state) => this.takeStill() ?? (this.greet(), host.page(state));
    super({ ...host, page }, { ownsPage: false });
    Object.assign(this, { ask, still: model.still, home: JSON.parse(model.start).view });
    this.silence = h("p.notice.warn.silence", { role: "status", hidden: true }, SILENT);
    this.main.prepend(this.silence);
    if (model.alone) {
      this.back = h("button.quiet.back", { hidden: true, onclick: () => this.go({ view: this.home }) }, model.alone);
      this.main.prepend(this.back);
      this.element.classList.add("alone");
    }
  }

  takeStill() {
    const { still } = this;
    this.still = "";
    return still ? JSON.parse(still) : null;
  }

  show(page, ...how) {
    const showing = super.show(page, ...how);
    if (this.back) this.back.hidden = page.state.view === this.home;
    this.greet();
    return showing;
  }

  // Tells Python what is on show. Nothing says that a notebook's kernel is gone, or busy, but that it does not answer.
  async greet() {
    if (!this.state.view) return;
    this.waiting ??= setTimeout(() => (this.silence.hidden = false), PATIENCE_MS);
    await this.ask("shown", { state: this.state });
    clearTimeout(this.waiting);
    this.waiting = null;
    this.silence.hidden = true;
  }
}

export function render({ model }) {
  const app = new EmbeddedApp(model);
  // JupyterLab cannot see that the focus is in one of our inputs, and would take Enter and letters as its own commands.
  app.element.addEventListener("keydown", (event) => {
    const runsCell = event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey);
    if (!runsCell && !(event.key === "s" && (event.ctrlKey || event.metaKey))) event.stopPropagation();
  });
  const theme = new MutationObserver(() =>
    app.setTheme(document.body.dataset.jpThemeLight === "false" ? "dark" : "light"),
  );
  theme.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  model.on("remove", () => {
    theme.disconnect();
    app.discardCards();
  });
  whenConnected(model, () => app.start(JSON.parse(model.start)));
  return app.element;
}
