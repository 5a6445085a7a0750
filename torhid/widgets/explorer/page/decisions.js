// Of groups and of terms. More would push the result off the screen.
const LATEST_DECISIONS = 3;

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

  let all = false;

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
    const shown = (list) => (all ? list : list.slice(-LATEST_DECISIONS));
    const toggleAll = () => ((all = !all), update());
    refill(
      chips,
      shown(groups).map(groupChip),
      shown(decided).map(chip),
      labels > 0 && html("span", { class: "chip" }, counted(labels, "labelled post"), outside),
      Math.max(groups.length, decided.length) > LATEST_DECISIONS &&
        button(all ? "Show the latest only" : `Show all ${groups.length + decided.length} decisions`, toggleAll, { class: "all", "data-key": "all" }),
    );
  }

  return { element: html("form", { class: "decisions inline", onsubmit }, direction, term, chips), update };
}
