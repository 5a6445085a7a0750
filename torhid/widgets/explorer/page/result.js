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
