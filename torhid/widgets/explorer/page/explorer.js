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
