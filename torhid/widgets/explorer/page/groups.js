/** The added posts and the near misses in groups, each to be read and then taken in or left out. */
function groupsCard(kernel, redraw) {
  // The posts that have been fetched for each group that is being read.
  const read = new Map();

  async function readMore(key) {
    const start = read.get(key)?.length ?? 0;
    const reply = await kernel.ask("group_posts", { key, start }, "Reading");
    if (!reply.failed) read.set(key, [...(read.get(key) ?? []).slice(0, start), ...reply.posts]);
    redraw();
  }

  function close(key) {
    read.delete(key);
    redraw();
  }

  function item(row, verdict) {
    const { key, group: name } = row;
    const [kept, posts] = [verdict ?? row.kept, read.get(key)];
    const control = (words, onclick, attributes = {}) =>
      button(words, onclick, { "aria-label": `${words}: ${name}`, "data-key": words + key, ...attributes });
    // Agreeing with the method is a decision too: it holds through later fits.
    const choice = (words, kind, value) =>
      control(words, () => kernel.decide({ groups: { [key]: verdict === value ? null : value } }), {
        class: `choice ${kind}`,
        "aria-pressed": String(verdict === value),
      });
    return html(
      "li",
      { class: "group" },
      html("header", {}, html("bdi", {}, name), html("span", { class: `state ${kept ? "in" : "out"}` }, kept ? "Kept" : "Left out")),
      hint(counted(row.posts, "post"), Boolean(row.word) && [" · “", html("bdi", {}, row.word), `” is in ${number(row.seed_posts)} of the seed's posts`]),
      posts ? postItems(posts, kernel) : quotes(row.examples.slice(0, 2)),
      html(
        "footer",
        {},
        (posts?.length ?? 0) < row.posts && control("Read more", () => readMore(key), { class: "plain" }),
        Boolean(posts) && control("Close", () => close(key), { class: "plain" }),
        html("span"),
        choice("Take in", "accept", true),
        choice("Leave out", "reject", false),
      ),
    );
  }

  function update({ group_rows: rows }) {
    const verdicts = kernel.decided("groups");
    const list = (title, own) =>
      own.length > 0 && [html("div", { class: "line heading" }, title), html("ul", {}, own.map((row) => item(row, verdicts.get(row.key))))];
    return [
      rows.length > 0 && hint("Similar posts that lack the seed. Is each group on your topic?"),
      list("The most worth checking first", rows.filter((row) => !row.decided)),
      list("Your decisions", rows.filter((row) => row.decided)),
      !rows.length && hint("No post was added to the seed's, and none came near."),
    ];
  }

  return { update, forget: () => read.clear() };
}
