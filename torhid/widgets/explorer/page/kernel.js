// Below the 10 MB that a Jupyter server takes in one message.
const UPLOAD_CHUNK = 4_000_000;

/** Requests to the kernel, and the user's decisions that it has not yet answered. */
class Kernel {
  constructor(model, onchange) {
    Object.assign(this, { model, onchange, waiting: new Map(), sent: null, queued: null, error: "" });
    model.on("msg:custom", (reply, buffers) => {
      const request = this.waiting.get(reply.id);
      request?.buffers.push(...(buffers ?? []));
      // After a pause, so that the state which came just before has been applied.
      if (request && !reply.more) setTimeout(() => request.resolve({ ...reply, buffers: request.buffers }));
    });
  }

  get view() {
    return this.model.get("view");
  }

  /** The oldest request that is still running. */
  get busy() {
    return [...this.waiting.values()].find((request) => request.doing);
  }

  /** Whether the result on show is about to give way to another, which a decision made now would reach. */
  get leaving() {
    return [...this.waiting.values()].some(({ action }) => ["explore", "collect", "resume"].includes(action));
  }

  /** Resolve to the reply, or to null after an error. `doing` is shown meanwhile. */
  async ask(action, options = {}, doing = "", buffers = []) {
    const id = Math.random().toString(36).slice(2);
    const answered = new Promise((resolve) =>
      this.waiting.set(id, { resolve, action, doing, since: Date.now(), buffers: [] }),
    );
    if (doing) this.error = "";
    this.model.send({ id, action, options }, undefined, buffers);
    this.onchange();
    const reply = await answered;
    this.waiting.delete(id);
    this.error = reply.error ?? this.error;
    this.onchange();
    return reply.error ? null : reply;
  }

  /** Decisions made while the method runs are sent together when it ends, so nobody has to wait. */
  async decide(decisions) {
    const queued = this.queued ?? {};
    const merged = ["terms", "labels", "groups"].map((kind) => [kind, { ...queued[kind], ...decisions[kind] }]);
    this.queued = { ...queued, ...decisions, ...Object.fromEntries(merged) };
    if (this.sent) return this.onchange();
    while (this.queued) {
      [this.sent, this.queued] = [this.queued, null];
      await this.ask("decide", this.sent, "Updating");
    }
    this.sent = null;
    this.onchange();
  }

  /** Every decision on "terms", "labels" or "groups", answered or not. Null means that it was taken back. */
  decided(kind) {
    return new Map(Object.entries({ ...this.view[kind], ...this.sent?.[kind], ...this.queued?.[kind] }));
  }

  /** Copy a file to the kernel's machine, and resolve to its path there. */
  async upload(file) {
    let reply;
    for (let start = 0; start === 0 || start < file.size; start += UPLOAD_CHUNK) {
      const doing = `Uploading ${file.name} (${Math.round((100 * start) / (file.size || 1))}%)`;
      const options = { name: file.name, start, size: file.size };
      reply = await this.ask("upload", options, doing, [await file.slice(start, start + UPLOAD_CHUNK).arrayBuffer()]);
      if (!reply) return null;
    }
    return reply.path;
  }

  async download() {
    const reply = await this.ask("download", {}, "Writing the results");
    if (!reply) return;
    const href = URL.createObjectURL(new Blob(reply.buffers, { type: "application/zip" }));
    html("a", { href, download: reply.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
