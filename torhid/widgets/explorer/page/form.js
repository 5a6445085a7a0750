/** A labelled box for a setting. An empty box means the default. */
function field({ name, help, choices = [], preset }, value) {
  const shown = preset == null ? "" : String(preset);
  const options = typeof preset === "boolean" ? ["true", "false"] : choices;
  const control = options.length
    ? html("select", { name }, preset == null && html("option"), options.map((each) => html("option", {}, each)))
    : html("input", { name, placeholder: shown, spellcheck: "false", autocomplete: "off" });
  const given = value == null ? "" : String(value);
  control.value = options.length ? given || shown : given === shown ? "" : given;
  if (value === null && shown) control.value = "none";
  return labelled(name.replaceAll("_", " "), control, help);
}

/** A group of fields. `values()` holds those that are not empty. */
function fields(title) {
  const element = html("fieldset");
  const show = (declared, values = {}) => {
    element.hidden = !declared.length;
    fill(element, html("legend", {}, title), declared.map((each) => field(each, values[each.name])));
  };
  const filled = () => [...element.elements].filter((control) => control.value.trim());
  return { element, show, values: () => Object.fromEntries(filled().map((each) => [each.name, each.value.trim()])) };
}

/** The seed box, the choice of posts and the advanced panel. It shows what made the result, until it is edited. */
function searchForm(kernel) {
  const { model } = kernel;
  const offer = model.get("offer");
  const typed = { spellcheck: "false", autocomplete: "off" };
  const options = (names) => names.map((name) => html("option", {}, name));

  const seed = html("input", { ...typed, class: "seed", dir: "auto", "aria-label": "Seed", placeholder: "A seed, such as #preterm" });
  const go = html("button", { class: "primary", type: "submit" }, "Explore");
  const source = html("select", { "aria-label": "Posts", onchange: () => showSource() });
  const path = html("input", { ...typed, class: "wide", "aria-label": "Path", placeholder: "A file, a folder or an archive" });
  const file = html("input", { type: "file", "aria-label": "File to upload", onchange: upload });
  const corpus = html("select", { "aria-label": "Corpus" }, options(offer.corpora));
  const server = html("input", { ...typed, "aria-label": "Server" });
  const cap = html("input", { ...typed, class: "narrow", inputmode: "numeric", "aria-label": "Most posts to read" });
  const live = html("span", { class: "inline" }, "at most", cap, "posts from the server", server);
  const method = html("select", { "aria-label": "Method", onchange: showMethod }, options(offer.methods));
  const about = html("small");
  const [general, settings, reading] = ["Every method", "This method", "Posts"].map(fields);
  const methodRow = html("div", { class: "inline" }, "Method", method, about);
  const advanced = html("div", { class: "advanced", hidden: true }, methodRow, reading.element, settings.element, general.element);
  const opener = button("Advanced", () => openAdvanced(advanced.hidden), { class: "opener", "aria-expanded": "false" });
  const edited = html("span", { class: "edited", hidden: true }, "Not explored yet.", button("Put back", reset));
  const openers = html("span", { class: "openers" }, edited, opener);
  // An estimate holds only for what the form said when it was made.
  const oninput = () => (model.get("message").button === "Collect" && kernel.dismiss(), update());
  const element = html(
    "form",
    { class: "search", onsubmit: explore, oninput },
    html("div", { class: "ask" }, seed, go),
    html("div", { class: "inline" }, "Posts", source, path, file, corpus, live, openers),
    advanced,
  );
  // The fields that the method declares, what the result on show asked, and a request that failed.
  let described, standing, failed;

  function openAdvanced(open) {
    advanced.hidden = !open;
    opener.setAttribute("aria-expanded", String(open));
  }

  async function showSource(values) {
    const name = source.value;
    const service = offer.services.includes(name);
    [path.hidden, file.hidden, corpus.hidden, live.hidden] = [name !== "path", name !== "upload", name !== "corpus", !service];
    server.value = "";
    server.placeholder = name === "mastodon" ? "https://your.server" : "its usual address";
    const isRead = /^(path|upload|files)/.test(name);
    reading.show(service ? [] : [...offer.window, ...(isRead ? offer.reading : [])], values);
    const reply = service && (await kernel.ask("describe_service", { name }));
    if (reply.settings && name === source.value) reading.show(reply.settings, values);
  }

  async function showMethod() {
    const name = method.value;
    settings.show([]);
    const reply = await kernel.ask("describe_method", { name });
    if (reply.failed || name !== method.value) return;
    described = reply;
    about.textContent = described.about;
    settings.show(described.settings);
  }

  function choose(stored, values) {
    [source.value, path.value] = ["path", stored];
    showSource(values);
    seed.focus();
    update();
  }

  async function upload() {
    const stored = file.files.length && (await kernel.upload(file.files[0]));
    file.value = "";
    if (stored) choose(stored, reading.values());
  }

  function read() {
    const posts = { kind: source.value, path: corpus.hidden ? (path.hidden ? "" : path.value) : corpus.value, options: reading.values() };
    const service = live.hidden ? {} : { server: server.value, cap: cap.value };
    return { seed: seed.value, posts, method: method.value, settings: settings.values(), ...general.values(), ...service };
  }

  function write(asked) {
    showKinds();
    [seed.value, method.value, source.value] = [asked.seed, asked.method, asked.posts.kind];
    (source.value === "corpus" ? corpus : path).value = asked.posts.path;
    showSource(asked.posts.options);
    [server.value, cap.value, described] = [asked.server ?? "", asked.cap ?? cap.value, asked.described];
    about.textContent = described.about;
    settings.show(described.settings, asked.settings);
    general.show(offer.general, asked);
  }

  function showKinds() {
    const { value } = source;
    fill(source, model.get("shelf").kinds.map(([kind, title]) => html("option", { value: kind }, title)));
    source.value = value;
  }

  function reset() {
    write(kernel.view.form);
    standing = { form: JSON.stringify(kernel.view.form), boxes: JSON.stringify(read()) };
    update();
  }

  /** Ask for another result. Unless a question comes back, the form then shows what made the one on show. */
  async function request(action, options, doing) {
    const asked = { ...read(), described };
    failed = null;
    const reply = await kernel.ask(action, options, doing);
    const message = model.get("message");
    if (!kernel.view.seed) return mend(message.text ?? "");
    if (message.button && !reply.failed) return;
    if (reply.failed && !edited.hidden) failed = asked;
    openAdvanced(false);
    reset();
  }

  /** Bring back the request that failed, with the boxes that its `error` names. */
  function mend(error) {
    if (failed) write(failed);
    failed = null;
    if (error.includes("under Advanced")) openAdvanced(true);
    kernel.onchange();
  }

  function explore(event) {
    event.preventDefault();
    if (!kernel.busy && !kernel.lost) request("explore", read(), "Exploring");
  }

  function update() {
    disable(go, kernel.busy || kernel.lost);
    edited.hidden = !kernel.view.seed || JSON.stringify(read()) === standing.boxes;
    edited.style.visibility = kernel.leaving ? "hidden" : "";
  }

  function start(text) {
    [seed.value, source.value] = [text, "sample"];
    showSource();
    element.requestSubmit();
  }

  model.on("change:view", () => JSON.stringify(kernel.view.form) === standing.form || reset());
  // The kinds of posts that a study brings arrive just after its result.
  model.on("change:shelf", () => (source.value ? showKinds() : reset()));
  model.on("change:message", () => model.get("message").text || (failed = null));
  reset();
  return { element, openers, start, choose, request, mend, canMend: () => Boolean(failed), update };
}
