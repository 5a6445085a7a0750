/** What has been decided, each with a way to take it back, and a box for terms that are not listed. */
function decisionsPanel(kernel) {
  const chips = html("span", { class: "chips" });
  const direction = html("select", { "aria-label": "Decision" }, Object.entries(DIRECTIONS).map(([value, { name }]) => html("option", { value }, name)));
  const term = html("input", { "aria-label": "Another term", placeholder: "another term, then Enter", spellcheck: "false" });
  const onsubmit = (event) => {
    event.preventDefault();
    if (term.value.trim()) kernel.decide({ terms: { [term.value.trim()]: direction.value } });
    term.value = "";
  };

  function update() {
    const chip = ([name, kind]) =>
      html(
        "span",
        { class: `chip ${kind}`, title: `${DIRECTIONS[kind].name}: ${DIRECTIONS[kind].means}` },
        DIRECTIONS[kind].symbol,
        html("bdi", {}, name),
        button("×", () => kernel.decide({ terms: { [name]: null } }), { "aria-label": `Take back ${name}` }),
      );
    const labels = [...kernel.decided("labels").values()].filter((label) => label != null).length;
    const decided = [...kernel.decided("terms")].filter(([, kind]) => kind);
    const verdicts = kernel.decided("groups");
    const groupChip = ({ key, group }) =>
      html(
        "span",
        { class: `chip ${verdicts.get(key) ? "accept" : "reject"}` },
        verdicts.get(key) ? "Taken in:" : "Left out:",
        html("bdi", {}, group),
        button("×", () => kernel.decide({ groups: { [key]: null } }), { "aria-label": `Take back ${group}` }),
      );
    const groups = kernel.view.group_rows.filter(({ key }) => verdicts.get(key) != null);
    fill(chips, groups.map(groupChip), decided.map(chip), labels > 0 && html("span", { class: "chip" }, counted(labels, "labelled post")));
  }

  return { element: html("form", { class: "decisions inline", onsubmit }, direction, term, chips), update };
}

function resultPanel(kernel) {
  const select = (term) => [network, lists].forEach((panel) => panel.choose(term));
  const [network, lists] = [networkPanel(select), listsPanel(kernel, select)];
  const [timeline, cutoff, decisions] = [timelinePanel(), cutoffPanel(kernel), decisionsPanel(kernel)];
  const [totals, notices, saved] = [html("div", { class: "totals" }), html("div", { class: "notices" }), hint()];
  const undo = button("Undo", () => kernel.busy || kernel.ask("undo", {}, "Undoing"));
  const download = button("Download", () => kernel.busy || kernel.download(), { title: "The posts, groups, terms, network, report and study.json" });
  const element = html(
    "div",
    { class: "result" },
    html("div", { class: "summary" }, totals, cutoff.element, html("div", { class: "inline" }, undo, download)),
    notices,
    html("div", { class: "columns" }, html("div", { class: "pictures" }, network.element, timeline.element), lists.element),
    decisions.element,
    saved,
  );
  let shown, listed;

  function show(view) {
    if (view.subject !== shown?.subject) {
      [network, lists].forEach((panel) => panel.forget());
      select(null);
    }
    const changes = [view.gained && `+${number(view.gained)}`, view.lost && `−${number(view.lost)}`].filter(Boolean);
    const total = (kind, value, words, extra) => html("div", { class: kind }, html("b", {}, number(value)), extra, html("span", {}, words));
    const change = changes.length > 0 && html("small", { title: "Posts gained and lost by the last change" }, changes.join(" "));
    fill(
      totals,
      total("kept", view.kept, `kept of ${number(view.total)}${view.invented ? " invented" : ""} posts`, change),
      total("seeded", view.seeded, "with the seed"),
      total("added", view.kept - view.seeded, `added by ${view.method}`),
      Object.assign(total("plain", view.search, "by a plain search"), { title: "What a search for the seed's spellings finds" }),
    );
    fill(notices, view.notices.map((notice) => html("p", { class: "notice" }, notice)), view.reading ? hint(view.reading) : null);
    network.show(view.network);
    timeline.show(view.timeline);
    cutoff.show();
    shown = view;
  }

  function update() {
    const { view, sent, queued } = kernel;
    element.hidden = !view.seed;
    element.inert = kernel.leaving;
    if (!view.seed) return;
    if (view !== shown) show(view);
    else if (kernel.error && !sent) cutoff.show();
    disable(undo, !view.can_undo || kernel.busy);
    disable(download, kernel.busy);
    if ([view, sent, queued].every((each, index) => each === listed?.[index])) return;
    listed = [view, sent, queued];
    lists.update();
    decisions.update();
    fill(saved, sent ? "Saving…" : view.command && ["Your decisions are saved. To get these posts again: ", html("code", {}, view.command)]);
  }

  return { element, update };
}

function welcomePanel(examples, form) {
  return html(
    "div",
    { class: "welcome" },
    html("p", {}, "Give one hashtag, and get its topic: the other hashtags and keywords, and the posts that the hashtag misses."),
    hint('A seed may also be a word, a "phrase", or several with commas between them.'),
    examples.length > 0 &&
      html("div", { class: "inline" }, "Try the invented sample", examples.map((seed) => button(seed, () => form.start(seed)))),
  );
}

function studiesPanel(kernel) {
  const element = html("div", { class: "studies inline" });
  const resume = ({ name, path }) => button(name, () => kernel.busy || kernel.ask("resume", { study: path }, "Opening"), { title: path });
  const show = () => {
    const studies = kernel.model.get("studies");
    element.hidden = !studies.length;
    fill(element, "Continue a saved exploration", studies.map(resume));
  };
  kernel.model.on("change:studies", show);
  show();
  return element;
}

function render({ model, el }) {
  const kernel = new Kernel(model, () => update());
  const status = html("div", { class: "status", role: "status" });
  const error = html("p", { class: "notice error", role: "alert" });
  const [form, result] = [searchForm(kernel, [status, error]), resultPanel(kernel)];
  const welcome = welcomePanel(model.get("offer").examples, form);
  // MathJax would read the dollar signs in posts, and JupyterLab would take plain keys for its shortcuts.
  const onkeydown = (event) => event.ctrlKey || event.metaKey || event.stopPropagation();
  const guards = { class: "torhid-explorer tex2jax_ignore mathjax_ignore", tabindex: -1, onkeydown };
  const root = html("div", guards, form.element, welcome, result.element, studiesPanel(kernel));

  function showStatus() {
    const { busy } = kernel;
    const seconds = busy ? Math.floor((Date.now() - busy.since) / 1000) : 0;
    status.textContent = busy ? `${busy.doing}…${seconds > 1 ? ` ${seconds} s` : ""}` : "";
    root.setAttribute("aria-busy", String(Boolean(busy)));
  }

  function update() {
    const focused = root.contains(document.activeElement);
    showStatus();
    const fresh = error.textContent !== kernel.error;
    [error.textContent, error.hidden] = [kernel.error, !kernel.error];
    if (fresh && focused) error.scrollIntoView({ block: "nearest" });
    welcome.hidden = Boolean(kernel.view.seed);
    form.update();
    result.update();
    if (focused && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  }

  const warn = (event) => kernel.sent && event.preventDefault();
  const clock = setInterval(() => kernel.busy && showStatus(), 1000);
  window.addEventListener("beforeunload", warn);
  model.on("change:view", update);
  kernel.error = model.get("offer").error;
  el.append(root);
  update();
  return () => {
    clearInterval(clock);
    window.removeEventListener("beforeunload", warn);
  };
}

export default { render };
