// The entry point of the served app, which fills the page, keeps its state in the URL, and takes uploads.

import { connect, whenConnected } from "./connection.js";
import { h } from "./dom.js";
import { storage } from "./history.js";
import { App } from "./shell.js";

const CHUNK_BYTES = 4 * 1024 * 1024;
const TOKEN_KEY = "kernelscope-uploads";

export function render({ model }) {
  const { ask, host } = connect(model, (...progress) => app.progress(...progress));
  host.snapshot = (state, source) => ask("snapshot", { state, source });
  host.perfetto = (state, side) => ask("perfetto", { state, side });
  host.upload = async (file) => {
    for (let offset = 0; offset === 0 || offset < file.size; offset += CHUNK_BYTES) {
      app.progress(`Uploading ${file.name}`, offset / file.size);
      await ask("upload", { offset, data: await base64(file.slice(offset, offset + CHUNK_BYTES)), name: file.name });
    }
    return ask("uploaded", {});
  };
  const app = new App(host, { ownsPage: true });

  model.on("remove", () => app.discardCards());
  fitToScreen();
  model.document.on_event("connection_lost", () =>
    app.progress("The server is gone. Reload to come back to this view."),
  );
  const resume = async () => (app.uploads.names = new Set(await ask("resume", { token: browserToken() })));
  whenConnected(model, async () => {
    await app.reporting(resume);
    app.start(JSON.parse(model.start));
  });
  return app.element;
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
