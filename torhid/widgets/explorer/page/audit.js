/** The audit of the result on show: how to start it, who has labelled, and what their labels show. */
function auditPanel(kernel) {
  const element = html("section", { class: "card audit" });
  const size = html("input", { class: "narrow", value: 300, inputmode: "numeric" });
  const about = html("input", { dir: "auto", placeholder: "The seed" });
  const codebook = html("textarea", { rows: 3, dir: "auto" });
  const link = (mode, name, words) => html("a", { href: `?${mode}=${encodeURIComponent(name)}`, target: "_blank" }, words);
  let madeFor;

  async function start() {
    const reply = await kernel.act("start_audit", { size: size.value, about: about.value, codebook: codebook.value }, "Drawing the audit");
    if (reply && !reply.failed) await refresh();
  }

  const invitation = () => [
    html("p", {}, "How much of this dataset is on topic, and how much did it miss? In an audit, people label a random sample of the posts, which gives both figures with a margin of error."),
    hint("Finish steering first. An audit judges exactly the posts that are kept now."),
    labelled("Posts to label", size, "300 is usual. More give narrower margins."),
    labelled("The topic in words", about, "Those who label see it above every post."),
    labelled("What counts as relevant", codebook, "Optional. It cannot be changed later."),
    html("div", {}, button("Start the audit", start, { class: "primary" })),
  ];

  const report = ({ name, progress, disputed, notes: [headline, ...notes], table: [heads, ...rows], paragraph }) => [
    html("p", {}, html("b", {}, headline), " ", progress),
    html(
      "div",
      { class: "inline" },
      IN_APP
        ? [link("label", name, "Label this audit"), disputed > 0 && link("settle", name, `Settle ${number(disputed)} disputed`)]
        : ["To label, run", html("code", {}, "Labeller(explorer.audit.task, explorer.topic.archive)"), "in a cell."],
      button("Refresh the figures", refresh),
      html("label", { class: "inline more" }, "For narrower margins, label", size, "posts in all"),
      button("Draw more", start),
    ),
    IN_APP && !paragraph && hint("Each person opens the link and gives their name. One can label it all; with two, you also learn how far they agree."),
    Boolean(heads) && [
      table(heads, rows),
      hint("Precision is the share of the selected posts that are relevant. Recall is the share of all relevant posts that were selected. A gain of 2 means twice as many relevant posts as the seed alone gives."),
    ],
    hint(notes.join(" ")),
    Boolean(paragraph) && [html("b", {}, "For your paper"), html("p", { class: "paragraph" }, paragraph), hint("Download has this audit too.")],
  ];

  async function refresh() {
    if (madeFor !== kernel.view) fill(element);
    madeFor = kernel.view;
    const { audit, others, failed } = await kernel.ask("audit", {}, "Reading the audit");
    if (failed) return fill(element, html("div", {}, button("Try again", refresh)));
    if (audit) size.value = audit.size;
    const other = ({ name, progress, study }) =>
      html("div", { class: "inline" }, `The audit ${name} judges another result for this seed. ${progress}`, button("Open that result", () => kernel.act("resume", { study }, "Opening")));
    fill(element, others.map(other), audit ? report(audit) : invitation());
  }

  return { element, open: refresh, update: () => madeFor === kernel.view || refresh() };
}
