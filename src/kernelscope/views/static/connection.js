// The line to Python under Panel, which answers each request with one message.

export function connect(model, onProgress) {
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
  model.on("msg:custom", (text) => {
    const { id, result, error, progress } = JSON.parse(text);
    if (!pending.has(id)) return;
    if (progress) return onProgress(...progress);
    if (error) pending.get(id).reject(new Error(error));
    else pending.get(id).resolve(result);
    pending.delete(id);
  });
  const host = {
    page: (state) => ask("page", { state }),
    card: (state, card) => ask("card", { state, card }),
    rows: (state, card, table, query) => ask("rows", { state, card, table, query }),
    bars: (state, side, window) => ask("bars", { state, side, window }),
  };
  return { ask, host };
}

// Events sent before Bokeh has finished its first layout do not reach a server. A notebook's document is connected
// from the start, and never reports that it is idle.
export function whenConnected(model, start) {
  const inNotebook = model.document.roots().some((root) => root.type.endsWith("CommManager"));
  if (inNotebook || model.document.is_idle) setTimeout(start);
  else model.document.idle.connect(() => setTimeout(start));
}
