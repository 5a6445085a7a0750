/** What has been decided, each with a way to take it back, and a box for terms that are not listed. */
function decisionsPanel(kernel) {
  const chips = html("span", { class: "chips" });
  const direction = html("select", { "aria-label": "Decision" }, Object.entries(DIRECTIONS).map(([value, { name }]) => html("option", { value }, name)));
  const term = html("input", { "aria-label": "Another term", placeholder: "a term, then Enter", spellcheck: "false" });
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
    const outside = kernel.view.labels_outside > 0 && `, ${number(kernel.view.labels_outside)} outside the time window`;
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
    fill(chips, groups.map(groupChip), decided.map(chip), labels > 0 && html("span", { class: "chip" }, counted(labels, "labelled post"), outside));
  }

  return { element: html("form", { class: "decisions inline", onsubmit }, direction, term, chips), update };
}

function totalsOf(view) {
  const changes = [view.gained && `+${number(view.gained)}`, view.lost && `−${number(view.lost)}`].filter(Boolean);
  const total = (kind, value, words, extra) => html("div", { class: kind }, html("b", {}, number(value)), extra, html("span", {}, words));
  const change = changes.length > 0 && html("small", { title: "Posts gained and lost by the last change" }, changes.join(" "));
  return [
    total("kept", view.kept, [`kept of ${number(view.total)}${view.invented ? " invented" : ""} posts`, ...view.window].join(" "), change),
    total("seeded", view.seeded, ["with ", html("bdi", {}, view.seed)]),
    total("added", view.kept - view.seeded, `added by ${view.method}`),
    Object.assign(total("plain", view.search, "by a plain search"), { title: "What a search for the seed's spellings finds" }),
  ];
}

function savedState({ view, pending, lost }) {
  if (pending.length) return lost ? "Not saved" : "Saving…";
  return view.unsaved ? "Not saved" : view.saved ? "Your decisions are saved" : "Decisions are saved as you make them";
}

function resultPanel(kernel) {
  const select = (term) => [network, lists].forEach((panel) => panel.choose(term));
  const [network, lists] = [networkPanel(select), listsPanel(kernel, select)];
  const [timeline, cutoff, decisions] = [timelinePanel(), cutoffPanel(kernel), decisionsPanel(kernel)];
  const [totals, notices, saved, footnotes] = ["totals", "notices", "state-saved", "footnotes"].map((kind) => html("div", { class: kind }));
  const undo = button("Undo", () => kernel.undo());
  const download = button("Download", () => kernel.busy || kernel.download(), { title: "The posts, groups, terms, network, report and study.json" });
  const steering = html("div", { class: "columns" }, html("div", { class: "pictures" }, network.element, timeline.element), lists.element);
  const parts = { Steer: { element: steering }, Describe: describePanel(kernel), Audit: auditPanel(kernel) };
  const switches = html("div", { class: "parts" });
  const element = html(
    "div",
    { class: "result" },
    html("div", { class: "summary" }, totals, cutoff.element, html("div", { class: "inline" }, undo, download)),
    html("div", { class: "record" }, switches, decisions.element, saved),
    notices,
    Object.values(parts).map((part) => part.element),
    footnotes,
  );
  let shown, listed, part;

  function open(name) {
    part = parts[name];
    for (const each of Object.values(parts)) each.element.hidden = each !== part;
    refill(switches, Object.keys(parts).map((each) => button(each, () => open(each), { "aria-pressed": String(each === name), "data-key": each })));
    part.open?.();
  }

  function show(view) {
    if (view.subject !== shown?.subject) {
      [network, lists].forEach((panel) => panel.forget());
      select(null);
    }
    fill(totals, totalsOf(view));
    const unsaved = Boolean(view.unsaved) && html("p", { class: "notice error" }, view.unsaved);
    fill(notices, unsaved, view.notices.map((notice) => html("p", { class: "notice" }, notice)), Boolean(view.reading) && hint(view.reading));
    fill(footnotes, view.saved && hint("To get these posts again: ", html("code", {}, view.saved.command)));
    network.show(view.network);
    timeline.show(view.timeline);
    // A reload of the app's page then comes back to this exploration.
    if (IN_APP) history.replaceState(null, "", `?${new URLSearchParams({ explore: view.saved?.name ?? "" })}`);
    shown = view;
  }

  function update() {
    const { view, pending, held, lost } = kernel;
    element.hidden = !view.seed;
    element.inert = kernel.leaving || lost;
    if (!view.seed) return;
    disable(undo, !kernel.canUndo);
    disable(download, kernel.busy);
    const state = [view, lost, held.length, ...pending];
    if (state.length === listed?.length && state.every((each, index) => each === listed[index])) return;
    listed = state;
    if (view !== shown) show(view);
    cutoff.show();
    lists.update();
    decisions.update();
    saved.textContent = savedState(kernel);
    if (!pending.length) part.update?.();
  }

  open("Steer");
  return { element, update, press: (event) => part === parts.Steer && lists.press(event) };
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

function render({ model, el }) {
  const kernel = new Kernel(model, () => update());
  const [form, result, activity] = [searchForm(kernel), resultPanel(kernel), activityLine(kernel)];
  const [messages, saved] = [messagesPanel(kernel, form), savedPanel(kernel, form)];
  const welcome = welcomePanel(model.get("offer").examples, form);
  form.openers.lastChild.before(saved.opener);
  form.element.lastChild.before(activity.element, messages.element);

  function onkeydown(event) {
    // JupyterLab would take plain keys for its shortcuts.
    if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
    result.press(event);
  }

  // MathJax would read the dollar signs in posts.
  const guards = { class: "torhid-explorer tex2jax_ignore mathjax_ignore", tabindex: -1, onkeydown };
  const root = html("div", guards, form.element, saved.element, welcome, result.element);
  // The second click of a double click would land on whatever has moved under the pointer.
  const once = (event) => event.detail > 1 && event.target.closest("button:not(.tools *)") && (event.stopPropagation(), event.preventDefault());
  root.addEventListener("click", once, { capture: true });

  function update() {
    const focused = root.contains(document.activeElement);
    root.setAttribute("aria-busy", String(Boolean(kernel.busy) && !kernel.lost));
    welcome.hidden = Boolean(kernel.view.seed);
    for (const panel of [form, activity, messages, result]) panel.update();
    if (focused && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  }

  const warn = (event) => kernel.pending.length && !kernel.lost && event.preventDefault();
  const clock = setInterval(() => (kernel.listen(), update()), 1000);
  window.addEventListener("beforeunload", warn);
  for (const name of ["view", "activity", "message"]) model.on(`change:${name}`, update);
  el.append(root);
  update();
  if (model.get("offer").opening) form.request("agree", {}, "Opening");
  return () => {
    clearInterval(clock);
    window.removeEventListener("beforeunload", warn);
  };
}

export default { render };
