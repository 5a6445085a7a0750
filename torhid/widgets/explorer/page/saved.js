/** Every saved exploration, and the posts that have been collected. */
function savedPanel(kernel, form) {
  const element = html("div", { class: "saved card" });
  const opener = button("Saved", () => show(!open), { class: "opener" });
  let open = !kernel.view.seed;

  async function resume(study) {
    if (kernel.busy) return;
    await form.request("resume", { study }, "Opening");
    show(!kernel.view.seed);
  }

  function show(wanted = open) {
    const { studies, collected } = kernel.model.get("shelf");
    const count = studies.length + collected.length;
    open = wanted;
    [opener.hidden, element.hidden, opener.textContent] = [!count, !count || !open, `Saved (${count})`];
    opener.setAttribute("aria-expanded", String(open));
    const study = (row) => [
      button(html("bdi", {}, row.seed), () => resume(row.path), { title: row.path, "aria-label": `Open ${row.name}` }),
      ...[row.date, row.posts, row.method, row.decisions, row.kept],
    ];
    const store = ({ name, path, posts }) => button(`${name}: ${counted(posts, "post")}`, () => (form.choose(path), show(false)));
    fill(
      element,
      collected.length > 0 && html("div", { class: "inline" }, "Explore posts that you have collected, at no cost", collected.map(store)),
      studies.length > 0 && table(["Continue an exploration", "Saved", "Posts", "Method", "Decisions", "Kept"], studies.map(study)),
    );
  }

  let { subject } = kernel.view;
  kernel.model.on("change:shelf", () => show());
  kernel.model.on("change:view", () => subject === kernel.view.subject || (({ subject } = kernel.view), show(false)));
  show();
  return { element, opener };
}
