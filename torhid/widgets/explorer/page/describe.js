/** A figure that the kernel drew. As an image, nothing in it can run. */
const figure = (drawn, alt) => Boolean(drawn) && html("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(drawn)}` });
const termDetails = (term, facts, examples) =>
  html("details", {}, html("summary", {}, html("b", {}, html("bdi", {}, term)), " ", html("small", {}, facts)), quotes(examples));
const sideBySide = (...columns) => html("div", { class: "halves" }, columns.map((column) => html("div", {}, column)));

/** A form of a few boxes on one line. */
const lineForm = (submit, ...controls) =>
  html("form", { class: "inline", onsubmit: (event) => (event.preventDefault(), submit()) }, controls);

function subtopicItem(row, change) {
  const name = row.subtopic;
  const title = html("header", {}, html("b", {}, `${row.number}. `, html("bdi", {}, name)));
  const control = (words, onclick) => button(words, onclick, { "aria-label": `${words}: ${name}` });

  function rename() {
    const box = html("input", { class: "wide", value: name, dir: "auto", maxlength: 80, "aria-label": "New name" });
    fill(title, lineForm(() => change("rename", name, box.value), box, html("button", { class: "primary" }, "Save")));
    box.select();
  }

  return html(
    "li",
    { class: "subtopic" },
    title,
    hint([counted(row.posts, "post"), percent(row.share), row.peak && `peak ${row.peak} UTC`].filter(Boolean).join(" · ")),
    html("p", { class: "hint", dir: "auto" }, [...row.words, ...row.hashtags].join(", ")),
    quotes(row.examples),
    html("footer", { class: "inline" }, control("Rename", rename), control("Explore alone", () => change("explore", name)), control("Leave out", () => change("exclude", name))),
  );
}

/** One side of a comparison: a subtopic or the whole topic, within a period. */
function sidePicker(letter) {
  const subtopic = html("select", { "aria-label": `Side ${letter}` });
  const [since, until] = ["since", "until"].map((name) => html("input", { class: "date", placeholder: "year-month-day", "aria-label": `Side ${letter} ${name}` }));

  function offer(rows) {
    const { value } = subtopic;
    fill(subtopic, html("option", { value: "" }, "The whole topic"), rows.map((row) => html("option", { value: row.subtopic, selected: row.subtopic === value }, row.subtopic)));
  }

  const read = () => ({ subtopic: subtopic.value, since: since.value, until: until.value });
  return { element: html("div", { class: "inline" }, html("b", {}, letter), subtopic, "since", since, "until", until), offer, read };
}

function comparisonOf({ sides: [a, b], note, figure: drawn, terms }) {
  const shares = (row) => `in ${percent(row.share_a, 1)} of A and ${percent(row.share_b, 1)} of B`;
  const own = (side, letter) => [
    html("p", {}, `${letter} is `, html("b", {}, html("bdi", {}, side.side)), `, with ${counted(side.posts, "post")}.`),
    terms.filter((row) => row.side === side.side).map((row) => termDetails(row.term, shares(row), row.examples)),
  ];
  return sideBySide(figure(drawn, "The terms that set each side apart, with their uncertainty"), [hint(note), own(a, "A"), own(b, "B")]);
}

/** What the topic holds: its subtopics, its change over time, who drives it and what to collect next. */
function describePanel(kernel) {
  const [strip, body] = [html("div", { class: "tabs", role: "tablist" }), html("div", { class: "sheet", role: "tabpanel" })];
  const count = html("input", { class: "narrow", inputmode: "numeric", placeholder: "any", "aria-label": "Number of subtopics" });
  const followed = html("input", { class: "wide", dir: "auto", placeholder: "Those that changed most", "aria-label": "Terms to follow" });
  const sides = ["A", "B"].map(sidePicker);
  const submit = (words) => html("button", {}, words);
  const change = (kind, subtopic, typed = "") => kernel.act("change_subtopics", { change: kind, subtopic, typed }, "Updating");
  let [tab, madeFor, listed, described] = ["Subtopics"];

  // These stay in the page while the rest is drawn again, so that nothing typed is lost.
  const [list, subtopicFigures] = [html("div"), html("div")];
  const splitter = lineForm(() => change("split", "", count.value.trim()), "Split into", count, "subtopics", submit("Split"));
  const subtopics = sideBySide([splitter, list], subtopicFigures);
  const follower = lineForm(() => (kernel.dismiss(), describe()), "Follow these terms", followed, submit("Show"));
  const comparer = lineForm(compare, html("div", { class: "sides" }, sides.map((side) => side.element)), submit("Compare"));

  const tabs = {
    "Over time": ({ figures, notes, trends }) =>
      sideBySide(
        [
          Boolean(notes["over-time"]) && hint(notes["over-time"]),
          figure(figures["over-time"], "Posts over time"),
          figure(figures["share-over-time"], "The topic's share of all posts over time"),
          figure(figures["subtopics-over-time"], "Each subtopic's posts over time"),
        ],
        [
          follower,
          figure(figures["terms-over-time"], "The posts with some terms over time"),
          html("b", {}, "Terms that rose and fell"),
          hint(notes.trends),
          figure(figures.trends, "Each term's spell of heavy use"),
          trends.map((row) => termDetails(row.term, [row.change, row.took_off && `took off ${row.took_off}`].filter(Boolean).join(" · "), row.examples)),
        ],
      ),
    Compare: ({ comparison }) => [
      hint("Choose two subtopics or two periods, and press Compare.", comparison && ` On show: ${comparison.sides.map(({ side }) => `“${side}”`).join(" against ")}.`),
      comparer,
      comparison && comparisonOf(comparison),
    ],
    "Who drives it": ({ figures, notes }) =>
      sideBySide(figure(figures.drivers, "The kinds of post, and the top authors, mentions, sites and repeated texts"), [
        Boolean(notes.drivers) && html("p", { class: "notice" }, notes.drivers),
        hint("A copy repeats another post. A template is the words with which many different posts open or close. A tag block is a list of hashtags that is pasted into many posts."),
      ]),
    "What to collect next": ({ figures, notes, query }) =>
      sideBySide(
        figure(figures["to-collect"], "How specific each hashtag and phrase is to the topic") || hint("No hashtag or phrase is in enough posts to judge it."),
        [hint(notes["to-collect"]), html("div", { class: "query" }, queryResult(query))],
      ),
  };

  function show() {
    refill(strip, ["Subtopics", ...Object.keys(tabs)].map((name) => tabButton(name, name === tab, () => ((tab = name), show()))));
    const { subtopics: sizes, "subtopic-network": network } = described?.figures ?? {};
    fill(subtopicFigures, figure(sizes, "The size of each subtopic"), figure(network, "The subtopics and their telling terms"));
    const content = tab === "Subtopics" ? listed?.rows && subtopics : described?.figures && tabs[tab](described);
    const failed = listed?.failed || described?.failed;
    if (content !== body.firstChild || failed) fill(body, content || (!failed && hint("Working…")), failed && html("div", {}, button("Try again", refresh)));
  }

  async function compare() {
    const reply = await kernel.act("compare", { sides: sides.map((side) => side.read()) }, "Comparing");
    if (reply?.sides && described) described.comparison = reply;
    show();
  }

  async function describe() {
    const view = madeFor;
    const reply = await kernel.ask("description", { terms: followed.value }, "Describing");
    if (view !== madeFor) return;
    if (!(reply.failed && described?.figures)) described = reply;
    show();
  }

  async function refresh() {
    const view = (madeFor = kernel.view);
    // The old list holds the page's place, but its names may now mean other posts.
    [list.inert, described] = [true, null];
    show();
    const reply = await kernel.ask("subtopics", {}, "Finding subtopics");
    if (view !== madeFor) return;
    listed = reply;
    if (reply.failed) return show();
    list.inert = false;
    const unused = reply.unused.length > 0 && html("p", { class: "notice" }, `Names of yours that fit none of these subtopics: ${reply.unused.join("; ")}.`);
    fill(list, hint(reply.note), unused, html("ul", {}, reply.rows.map((row) => subtopicItem(row, change))));
    count.value = reply.count ?? "";
    sides.forEach((side) => side.offer(reply.rows));
    show();
    await describe();
  }

  const update = () => madeFor === kernel.view || refresh();
  return { element: html("section", { class: "card describe" }, strip, body), open: update, update };
}
