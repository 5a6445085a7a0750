const DIRECTIONS = {
  accept: { symbol: "✓", name: "Accept", means: "keep every post with it" },
  reject: { symbol: "✕", name: "Reject", means: "keep no post because of it" },
  exclude: { symbol: "⊘", name: "Exclude", means: "leave out every post with it, even with the seed" },
};

function termRow(row, most, direction, open, { kernel, select }) {
  const choice = (kind) => {
    const { symbol, name, means } = DIRECTIONS[kind];
    const decide = () => kernel.decide({ terms: { [row.query]: direction === kind ? null : kind } });
    return Object.assign(toggle(symbol, `${name} ${row.term}`, kind, direction === kind, decide), { title: `${name}: ${means}` });
  };
  const name = [html("bdi", {}, row.label), ["narrower", "related"].includes(row.relation) && html("small", {}, row.relation)];
  const facts = [
    `${counted(row.kept_posts, "kept post")} of ${number(row.posts)}`,
    row.authors && counted(row.authors, "author"),
    row.first_day && `${row.first_day} to ${row.last_day}`,
    row.score != null && `score ${row.score.toFixed(2)}`,
  ];
  return html(
    "li",
    { class: `term ${direction ?? ""}${open ? " open" : ""}` },
    html(
      "div",
      { class: "line" },
      button(name, () => select(open ? null : row.term), { class: "name", "aria-expanded": String(open), "data-key": row.term }),
      html("span", { class: "bar", style: `--share: ${(100 * row.new_posts) / most}%` }, number(row.new_posts)),
      Object.keys(DIRECTIONS).map(choice),
    ),
    open && [
      hint(facts.filter(Boolean).join(" · ")),
      quotes(row.examples.map((text) => marked(text, row.term))),
    ],
  );
}

function termList(title, rows, context) {
  const [directions, most] = [context.kernel.decided("terms"), Math.max(1, ...rows.map((row) => row.new_posts))];
  return [
    html("div", { class: "line heading" }, html("span", {}, title), html("span", {}, "Kept without the seed")),
    html("ul", {}, rows.map((row) => termRow(row, most, directions.get(row.query), row.term === context.selected, context))),
  ];
}

function postItems(posts, kernel) {
  const labels = kernel.decided("labels");
  const item = (post) => {
    const choice = (symbol, name, kind, label) => {
      const on = labels.get(post.id) === label;
      const control = toggle(symbol, name, kind, on, () => kernel.decide({ labels: { [post.id]: on ? null : label } }));
      control.dataset.key += post.id;
      return control;
    };
    const facts = [`score ${post.score.toFixed(2)}`, post.reason].filter(Boolean).join(" · ");
    const words = html("div", {}, html("p", { dir: "auto" }, post.text), hint(facts));
    return html("li", { class: "post" }, words, choice("✓", "On topic", "accept", true), choice("✕", "Off topic", "reject", false));
  };
  return html("ul", {}, posts.map(item));
}

function postList(title, posts, kernel) {
  return posts.length > 0 && [html("div", { class: "line heading" }, title), postItems(posts, kernel)];
}

const ANSWERS = { y: ["On topic", "accept", true], n: ["Off topic", "reject", false], s: ["Skip", "", null] };

/** One doubtful post at a time. It stays until it is answered, and comes back if that answer is undone. */
function questionCard(kernel) {
  let [current, answered, skipped] = [null, [], new Set()];
  const element = html("div", { class: "question", tabindex: 0, "data-key": "question", "aria-label": "Post to label" });

  function answer(label) {
    const post = current;
    if (!post || kernel.lost || kernel.leaving) return;
    if (label === null) skipped.add(post.id);
    else {
      answered.push(post);
      kernel.decide({ labels: { [post.id]: label } });
    }
    update();
    element.focus({ preventScroll: true });
  }

  function update() {
    if (kernel.lost) return fill(element, hint("No more questions until the connection is back."));
    const labels = kernel.decided("labels");
    const held = new Set(kernel.held.flatMap((each) => Object.keys(each.labels ?? {})));
    const open = (post) => post && labels.get(post.id) == null && !skipped.has(post.id) && !held.has(post.id);
    while (open(answered.at(-1))) current = answered.pop();
    if (!open(current)) current = kernel.view.questions.find(open);
    const choices = Object.entries(ANSWERS).map(([key, [name, kind, label]]) =>
      button([name, html("kbd", {}, key.toUpperCase())], () => answer(label), { class: kind }),
    );
    const none = kernel.pending.length ? "Finding the next posts…" : "There is no doubtful post left to ask about.";
    return fill(element, current ? [html("p", { dir: "auto" }, current.text), html("div", {}, choices)] : hint(none));
  }

  return { element, update, answer, forget: () => ([current, answered, skipped] = [null, [], new Set()]) };
}

function queryResult({ text, tested, precision, recall }) {
  const worth = tested
    ? `In these posts it finds ${percent(recall)} of the kept ones, and ${percent(precision)} of what it finds is kept. On a live service it may find far more that is off topic: collect a little, and read it.`
    : "This wider query is untested: these posts were collected by the seed, so they cannot show what else it would bring.";
  return [html("pre", { dir: "auto" }, text), hint(worth), button("Copy", () => navigator.clipboard.writeText(text))];
}

/** A query for another collector, made when its tab is opened. */
function queryCard(kernel) {
  const length = html("input", { class: "narrow", value: 512, inputmode: "numeric", "data-key": "length", onchange: () => make() });
  const result = html("div");
  const element = html("div", { class: "query" }, html("label", { class: "inline" }, "At most", length, "characters"), result);
  let madeFor;

  async function make() {
    madeFor = kernel.view;
    fill(result);
    const reply = await kernel.ask("query", { length: length.value }, "Writing a query");
    if (reply.failed) return;
    fill(result, queryResult(reply));
  }

  const update = () => {
    if (madeFor !== kernel.view) queueMicrotask(() => madeFor !== kernel.view && make());
    return element;
  };
  return { update };
}

/** The tabs beside the network. */
function listsPanel(kernel, select) {
  const [groups, question, query] = [groupsCard(kernel, () => update()), questionCard(kernel), queryCard(kernel)];
  const [strip, body] = [html("div", { class: "tabs", role: "tablist" }), html("div", { class: "body", role: "tabpanel" })];
  const meanings = Object.entries(DIRECTIONS).map(([kind, { symbol, name, means }]) => html("p", { class: kind }, html("b", {}, `${symbol} ${name}`), means));
  const legend = html("div", { class: "legend" }, meanings);
  let [tab, selected] = ["Groups", null];
  const terms = (title, rows) => rows.length > 0 && termList(title, rows, { kernel, select, selected });
  const tabs = {
    Groups: groups.update,
    Hashtags: (view) => [
      terms("Best first", view.hashtags) || hint("No other hashtag was found."),
      terms("Broader: these pull in no posts", view.broader),
    ],
    Keywords: (view) => terms("Best first", view.keywords) || hint("This method listed no keywords."),
    Added: (view) => postList("Kept without the seed, at random", view.added, kernel) || hint("No post was added to the seed's."),
    "Left out": (view) => [
      postList("Just under the cut-off", view.near_misses, kernel),
      postList("At random", view.left_out, kernel) || hint("No post was left out."),
    ],
    Label: (view) => [
      hint("The method is least sure of this post. Is it about ", html("bdi", {}, view.seed), "? Z takes back an answer."),
      question.update(),
      postList("Your latest labels", view.labelled, kernel),
    ],
    Query: query.update,
  };

  function open(name) {
    [tab, body.scrollTop] = [name, 0];
    select(null);
    if (name === "Label") question.element.focus({ preventScroll: true });
  }

  function update() {
    const { scrollTop } = body;
    refill(strip, Object.keys(tabs).map((name) => tabButton(name, name === tab, () => open(name))));
    legend.hidden = !["Hashtags", "Keywords"].includes(tab);
    const asking = document.activeElement === question.element;
    refill(body, tabs[tab](kernel.view));
    if (asking) question.element.focus({ preventScroll: true });
    body.scrollTop = scrollTop;
  }

  function choose(term) {
    selected = term;
    const { hashtags, broader, keywords } = kernel.view;
    const lists = { Hashtags: [...hashtags, ...broader], Keywords: keywords };
    tab = Object.keys(lists).find((name) => lists[name].some((row) => row.term === term)) ?? tab;
    update();
    const row = body.querySelector(".open");
    if (!row) return;
    // Only the list scrolls, never the notebook around it.
    const lowest = row.offsetTop + row.offsetHeight - body.clientHeight;
    body.scrollTop = Math.min(Math.max(body.scrollTop, lowest), row.offsetTop - 32);
  }

  /** Y, N, S and Z work wherever in the explorer the focus is, but in a box. */
  function press(event) {
    const key = event.key.toLowerCase();
    const typing = event.target.matches("input:not([type=range]), select, textarea");
    if (tab !== "Label" || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ANSWERS) question.answer(ANSWERS[key][2]);
    else if (key === "z" && !kernel.leaving) kernel.undo();
  }

  const forget = () => [groups, question].forEach((card) => card.forget());
  return { element: html("section", { class: "card lists" }, strip, legend, body), update, choose, forget, press };
}
