// The entry point under Panel, in the served app and in notebooks. Python answers each request with one message.

import { h } from "./dom.js";
import { storage } from "./history.js";
import { App } from "./shell.js";

const CHUNK_BYTES = 4 * 1024 * 1024;
const TOKEN_KEY = "kernelscope-uploads";

export function render({ model }) {
  const pending = new Map();
  // A notebook can show one dashboard twice, and both views then hear every answer.
  const caller = Math.random().toString(36).slice(2);
  let count = 0;
  const ask = (kind, details) =>
    new Promise((resolve, reject) => {
      const id = `${caller}-${count++}`;
      pending.set(id, { resolve, reject });
      model.send_msg(JSON.stringify({ id, request: { kind, ...details } }));
    });

  const host = {
    page: (state) => ask("page", { state }),
    card: (state, card) => ask("card", { state, card }),
    rows: (state, card, table, query) => ask("rows", { state, card, table, query }),
    bars: (state, side, window) => ask("bars", { state, side, window }),
  };
  if (model.served) {
    host.snapshot = (state, source) => ask("snapshot", { state, source });
    host.perfetto = (state, side) => ask("perfetto", { state, side });
    host.upload = async (file) => {
      for (let offset = 0; offset === 0 || offset < file.size; offset += CHUNK_BYTES) {
        app.progress(`Uploading ${file.name}`, offset / file.size);
        await ask("upload", { offset, data: await base64(file.slice(offset, offset + CHUNK_BYTES)), name: file.name });
      }
      return ask("uploaded", {});
    };
  }
  const app = new App(host, { ownsPage: model.served });

  model.on("msg:custom", (text) => {
    const { id, result, error, progress } = JSON.parse(text);
    if (!pending.has(id)) return;
    if (progress) return app.progress(...progress);
    if (error) pending.get(id).reject(new Error(error));
    else pending.get(id).resolve(result);
    pending.delete(id);
  });
  model.on("remove", () => app.discardCards());
  if (model.served) {
    fitToScreen();
    model.document.on_event("connection_lost", () =>
      app.progress("The server is gone. Reload to come back to this view."),
    );
  }
  const resume = async () => (app.uploads.names = new Set(await ask("resume", { token: browserToken() })));
  whenConnected(model, async () => {
    if (model.served) await app.reporting(resume);
    app.start(JSON.parse(model.start));
  });
  return app.element;
}

// Events sent before Bokeh has finished its first layout do not reach a server. A notebook's document is connected
// from the start, and never reports that it is idle.
function whenConnected(model, start) {
  const inNotebook = model.document.roots().some((root) => root.type.endsWith("CommManager"));
  if (inNotebook || model.document.is_idle) setTimeout(start);
  else model.document.idle.connect(() => setTimeout(start));
}

// The key to this browser's uploads. It is in no link, so nobody who is sent one can open them.
function browserToken() {
  const random = Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0"));
  const token = storage()?.getItem(TOKEN_KEY) ?? random.join("");
  storage()?.setItem(TOKEN_KEY, token);
  return token;
}

// Without this, which Panel's page lacks, a phone shrinks the page of a wide screen.
function fitToScreen() {
  document.head.append(h("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }));
}

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
