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
  return html("label", { class: "field" }, html("span", {}, name.replaceAll("_", " ")), control, html("small", {}, help));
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

/** The seed box, the choice of posts and the advanced panel. `messages` go above that long panel. */
function searchForm(kernel, messages) {
  const { model } = kernel;
  const offer = model.get("offer");
  const typed = { spellcheck: "false", autocomplete: "off" };

  const seed = html("input", { ...typed, class: "seed", dir: "auto", "aria-label": "Seed", placeholder: "A seed, such as #preterm" });
  const go = html("button", { class: "primary", type: "submit" }, "Explore");
  const source = html("select", { "aria-label": "Posts", onchange: () => showSource() });
  const path = html("input", { ...typed, class: "wide", "aria-label": "Path", placeholder: "A file, a folder or an archive" });
  const file = html("input", { type: "file", "aria-label": "File to upload", onchange: upload });
  const server = html("input", { ...typed, "aria-label": "Server" });
  const cap = html("input", { ...typed, class: "narrow", inputmode: "numeric", "aria-label": "Most posts to read" });
  const live = html("span", { class: "inline" }, "at most", cap, "posts from", server);
  const method = html("select", { "aria-label": "Method", onchange: showMethod }, offer.methods.map((name) => html("option", {}, name)));
  const about = html("small");
  const [general, settings, reading] = ["Every method", "This method", "Posts"].map(fields);
  const estimate = html("div", { class: "notice estimate", hidden: true });
  const methodRow = html("div", { class: "inline" }, "Method", method, about);
  const advanced = html("div", { class: "advanced", hidden: true }, methodRow, settings.element, general.element, reading.element);
  const opener = button("Advanced", openAdvanced, { class: "opener", "aria-expanded": "false" });
  const element = html(
    "form",
    { class: "search", onsubmit: explore, oninput: () => (estimate.hidden = true) },
    html("div", { class: "ask" }, seed, go),
    html("div", { class: "inline" }, "Posts", source, path, file, live, opener),
    html("div", {}, messages, estimate),
    advanced,
  );

  function openAdvanced() {
    advanced.hidden = !advanced.hidden;
    opener.setAttribute("aria-expanded", String(!advanced.hidden));
  }

  async function showSource(values) {
    const name = source.value;
    const service = offer.services.includes(name);
    path.hidden = source.value !== "path";
    file.hidden = source.value !== "upload";
    live.hidden = !service;
    server.value = "";
    server.placeholder = source.value === "mastodon" ? "https://your.server" : "its usual address";
    reading.show(service ? [] : [...offer.window, ...(path.hidden && file.hidden ? [] : offer.reading)], values);
    const reply = service && (await kernel.ask("describe_service", { name }));
    if (reply && name === source.value) reading.show(reply.settings);
  }

  async function showMethod() {
    const name = method.value;
    settings.show([]);
    const reply = await kernel.ask("describe", { name });
    if (!reply || name !== method.value) return;
    about.textContent = reply.about;
    settings.show(reply.settings);
  }

  async function upload() {
    const stored = file.files.length && (await kernel.upload(file.files[0]));
    file.value = "";
    if (!stored) return;
    [source.value, path.value] = ["path", stored];
    showSource(reading.values());
    seed.focus();
  }

  async function explore(event) {
    event.preventDefault();
    if (kernel.busy) return;
    const posts = { kind: source.value, path: path.value, server: server.value, cap: cap.value, options: reading.values() };
    const asked = { seed: seed.value, posts, method: method.value, settings: settings.values(), ...general.values() };
    const reply = await kernel.ask("explore", asked, "Exploring");
    if (reply?.estimate) {
      const collect = () => {
        estimate.hidden = true;
        kernel.ask("collect", {}, "Collecting posts");
      };
      const cancel = () => (estimate.hidden = true);
      fill(estimate, html("span", {}, reply.estimate), button("Collect", collect, { class: "primary" }), button("Cancel", cancel));
      estimate.hidden = false;
    } else if (reply && !advanced.hidden) openAdvanced();
  }

  function showAsked() {
    const asked = model.get("asked");
    fill(source, asked.kinds.map(([value, title]) => html("option", { value }, title)));
    [seed.value, method.value, source.value, path.value] = [asked.seed, asked.method, asked.posts.kind, asked.posts.path];
    showSource(asked.posts.options);
    about.textContent = asked.described.about;
    settings.show(asked.described.settings, asked.settings);
    general.show(offer.general, asked);
  }

  model.on("change:asked", showAsked);
  showAsked();
  const start = (text) => {
    [seed.value, source.value] = [text, "sample"];
    showSource();
    element.requestSubmit();
  };
  return { element, start, update: () => disable(go, kernel.busy) };
}
