// Below the 10 MB that a Jupyter server takes in one message.
const UPLOAD_CHUNK = 4_000_000;
const ASK_AFTER_MS = 2000;
const LOST_AFTER_MS = 10_000;
const IN_APP = Boolean(document.body.dataset.voila);

/** Decisions as they stand once each undo has taken back the one before it. */
const withoutUndos = (decisions) => decisions.reduce((kept, each) => (each.undo ? kept.slice(0, -1) : [...kept, each]), []);

/** What the browser keeps under a key, after storing `value` if there is one. It may refuse to keep anything. */
function stored(key, value) {
  try {
    if (value?.length) localStorage.setItem(key, JSON.stringify(value));
    else if (value) localStorage.removeItem(key);
    return JSON.parse(localStorage.getItem(key)) ?? [];
  } catch {
    return [];
  }
}

/**
 * Requests to the kernel, and the user's decisions that it has not taken yet: those `sent`, those `queued`
 * behind them, and those `held` because their run was stopped or their page lost its connection.
 */
class Kernel {
  constructor(model, onchange) {
    Object.assign(this, { model, onchange, waiting: new Map(), sent: [], queued: [], held: [], heard: Date.now() });
    model.on("msg:custom", (reply, buffers) => {
      this.heard = Date.now();
      const request = this.waiting.get(reply.id);
      request?.buffers.push(...(buffers ?? []));
      // After a pause, so that the state which came just before has been applied.
      if (request && !reply.more) setTimeout(() => request.resolve({ ...reply, buffers: request.buffers }));
    });
    model.on("change:activity", () => (this.heard = Date.now()));
    model.on("change:view", () => this.recall());
    this.recall();
  }

  get view() {
    return this.model.get("view");
  }

  /** What is being done: by this page's oldest request, or else by one from before a reload. */
  get busy() {
    return [...this.waiting.values()].find((request) => request.doing)?.doing ?? (this.model.get("activity").stages && "Working");
  }

  /** Whether the result on show may be about to give way to another. */
  get leaving() {
    return [...this.waiting.values()].some(({ action }) => ["explore", "agree", "resume", "change_subtopics"].includes(action));
  }

  get silence() {
    return this.busy || this.waiting.size ? Date.now() - this.heard : 0;
  }

  /** A closed socket is known at once. A kernel that has died is known only by its silence. */
  get lost() {
    const status = this.model.widget_manager?.kernel?.connectionStatus ?? "connected";
    return status !== "connected" || this.silence > LOST_AFTER_MS;
  }

  /** Call this every second, so that a kernel which is alive is never silent for long. */
  listen() {
    if (this.silence > ASK_AFTER_MS && this.silence < LOST_AFTER_MS) this.model.send({ action: "ping" });
  }

  /** Resolve to the reply, which may say that it `failed`. `doing` is shown meanwhile. */
  async ask(action, options = {}, doing = "", buffers = []) {
    const id = Math.random().toString(36).slice(2);
    if (!this.silence) this.heard = Date.now();
    const answered = new Promise((resolve) => this.waiting.set(id, { resolve, action, doing, buffers: [] }));
    this.model.send({ id, action, options }, undefined, buffers);
    this.onchange();
    const reply = await answered;
    this.waiting.delete(id);
    queueMicrotask(this.onchange);
    return reply;
  }

  /** Ask for what the user has just chosen on the result on show, unless that may be about to change. */
  act(action, options, doing) {
    if (this.leaving || this.pending.length || this.lost) return null;
    this.dismiss();
    return this.ask(action, options, doing);
  }

  dismiss() {
    const asked = [...this.waiting.values()].some(({ action }) => action === "dismiss");
    if (this.model.get("message").text && !asked) this.ask("dismiss");
  }

  stop() {
    this.model.send({ action: "stop" });
  }

  get pending() {
    return [...this.sent, ...this.queued];
  }

  /** Decisions made while the method runs are sent together when it ends, so nobody has to wait. */
  async decide(...decisions) {
    if (this.lost) return this.onchange();
    this.queued.push(...decisions);
    this.dismiss();
    this.remember();
    if (this.sent.length) return this.onchange();
    while (this.queued.length) {
      [this.sent, this.queued] = [this.queued, []];
      const reply = await this.ask("decide", { subject: this.subject, decisions: this.sent }, "Updating");
      // An undo that waits may be meant for the very decision that was refused.
      if (reply.refused) this.queued = withoutUndos(this.queued);
      else if (reply.failed) [this.held, this.queued] = [[...this.held, ...withoutUndos(this.pending)], []];
      this.sent = [];
      this.remember();
    }
    this.onchange();
  }

  undo() {
    if (!this.queued.length || this.queued.at(-1).undo) return this.canUndo && this.decide({ undo: true });
    this.queued.pop();
    this.remember();
    this.onchange();
  }

  get canUndo() {
    return this.pending.reduce((steps, each) => steps + (each.undo ? -1 : 1), this.base.undoing.length) > 0;
  }

  /** Send the held decisions after all, or drop them. */
  release(apply) {
    const held = this.held.splice(0);
    if (apply) this.decide(...held);
    this.remember();
    this.onchange();
  }

  /** The browser keeps what the kernel has not taken, and offers it when the same seed and posts are next on show. */
  remember() {
    stored(`torhid ${this.subject}`, [...this.held, ...withoutUndos(this.pending)]);
  }

  recall() {
    if (this.view.subject !== this.subject) this.held = stored(`torhid ${this.view.subject}`);
    this.subject = this.view.subject;
  }

  /** The view that the pending decisions build on. A newer one may come a moment before its reply. */
  get base() {
    if (!this.sent.length || this.baseOf !== this.sent) [this.baseView, this.baseOf] = [this.view, this.sent];
    return this.baseView;
  }

  /** Every decision on "terms", "labels" or "groups", taken or pending. Null means that it was taken back. */
  decided(kind) {
    const now = new Map(Object.entries(this.base[kind]));
    const undoing = this.base.undoing.map((each) => each[kind]);
    for (const decision of this.pending) {
      const changes = Object.entries((decision.undo ? undoing.pop() : decision[kind]) ?? {});
      if (!decision.undo) undoing.push(Object.fromEntries(changes.map(([key]) => [key, now.get(key)])));
      for (const [key, value] of changes) now.set(key, value);
    }
    return now;
  }

  /** Copy a file to the kernel's machine, and resolve to its path there. */
  async upload(file) {
    let reply;
    this.dismiss();
    for (let start = 0; start === 0 || start < file.size; start += UPLOAD_CHUNK) {
      const doing = `Uploading ${file.name} (${Math.round((100 * start) / (file.size || 1))}%)`;
      const options = { name: file.name, start, size: file.size };
      reply = await this.ask("upload", options, doing, [await file.slice(start, start + UPLOAD_CHUNK).arrayBuffer()]);
      if (reply.failed) return null;
    }
    return reply.path;
  }

  async download() {
    const reply = await this.ask("download", {}, "Writing the results");
    if (reply.failed) return;
    const href = URL.createObjectURL(new Blob(reply.buffers, { type: "application/zip" }));
    html("a", { href, download: reply.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
