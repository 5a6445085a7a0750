/** Bars from a baseline at zero, one unit wide each, as one path. */
const bars = (values, kind) =>
  svg("path", { class: kind, d: `M0 0${values.map((value) => `V${-value}h1`).join("")}V0z` });

const stretched = (count, top, attributes, ...children) =>
  svg("svg", { viewBox: `0 ${-top} ${count} ${top}`, preserveAspectRatio: "none", ...attributes }, children);

/** Posts over time. Pointing at a step shows its counts. */
function timelinePanel() {
  const element = html("section", { class: "card timeline" });

  function show({ starts, seed, topic, step, note }) {
    if (!starts.length) return fill(element, hint("These posts have no times, so there is no timeline."));
    const top = Math.max(...topic);
    const [when, whole, alone] = [html("b"), html("span", { class: "key whole" }), html("span", { class: "key alone" })];
    const cursor = svg("rect", { class: "cursor", y: -top, width: 1, height: top });
    const read = (index) => {
      const count = (values) => number(index == null ? values.reduce((sum, value) => sum + value) : values[index]);
      when.textContent = index == null ? `Posts per ${step}, up to ${number(top)}` : `${starts[index]} UTC`;
      whole.textContent = `Whole topic ${count(topic)}`;
      alone.textContent = `Seed alone ${count(seed)}`;
      cursor.setAttribute("x", index ?? -2);
    };
    const onpointermove = ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      read(Math.max(0, Math.min(starts.length - 1, Math.floor(((clientX - left) / width) * starts.length))));
    };
    const attributes = { role: "img", "aria-label": "Posts over time", onpointermove, onpointerleave: () => read() };
    const ticks = new Set([0, 0.5, 1].map((share) => starts[Math.round(share * (starts.length - 1))]));
    read();
    fill(
      element,
      html("header", {}, when, whole, alone),
      stretched(starts.length, top, attributes, bars(topic, "whole"), bars(seed, "alone"), cursor),
      html("footer", {}, [...ticks].map((tick) => html("span", {}, tick))),
      note ? hint(note) : null,
    );
  }

  return { element, show };
}

/** The cut-off, over a histogram of scores. The count follows the thumb without asking the kernel. */
function cutoffPanel(kernel) {
  const [value, effect, chart] = [html("b"), html("span"), html("div")];
  const onchange = () => kernel.decide({ cutoff: slider.valueAsNumber });
  const slider = html("input", { type: "range", min: 0.01, max: 1, step: 0.01, "aria-label": "Cut-off", oninput: () => preview(), onchange });

  function preview(cutoff = slider.valueAsNumber) {
    // at_least[n] posts score at least (n + 1) / 100.
    const { at_least: atLeast, kept } = kernel.view;
    const at = Math.round(slider.valueAsNumber * 100) - 1;
    const heights = atLeast.slice(0, -1).map((count, index) => Math.log1p(count - atLeast[index + 1]));
    value.textContent = String(cutoff);
    slider.disabled = atLeast[0] === atLeast.at(-1);
    effect.textContent = slider.disabled
      ? "no post scores between 0 and 1"
      : `keeps ${counted(cutoff === kernel.view.cutoff ? kept : atLeast[at], "post")}`;
    const above = heights.map((height, index) => (index >= at ? height : 0));
    fill(chart, stretched(heights.length, Math.max(1, ...heights), {}, bars(heights, "under"), bars(above, "whole")));
  }

  function show() {
    const cutoff = withoutUndos(kernel.pending).findLast((each) => each.cutoff)?.cutoff ?? kernel.view.cutoff;
    slider.value = cutoff;
    preview(cutoff);
  }

  const title = "Posts that score at least this are kept. The bars count posts by score, on a logarithmic scale.";
  const element = html("div", { class: "cutoff", title }, html("header", {}, "Cut-off", value, effect), chart, slider);
  return { element, show };
}
