/** What the kernel is doing, what that has cost, and Stop. */
function activityLine(kernel) {
  const words = html("span", { role: "status" });
  const stop = button("Stop", () => kernel.stop(), { class: "stop" });

  function update() {
    const { stages, spent, seconds } = kernel.model.get("activity");
    const doing = stages?.length ? stages : [`${kernel.busy}…`];
    const shown = kernel.busy && !kernel.lost;
    words.textContent = shown ? [...doing, spent, seconds > 1 && `${seconds} s`].filter(Boolean).join(" · ") : "";
    stop.hidden = !(shown && stages);
  }

  return { element: html("div", { class: "status" }, words, stop), update };
}

/** The kernel's latest error or question, a lost connection, and decisions that wait to be applied. */
function messagesPanel(kernel, form) {
  const element = html("div", { class: "messages" });
  const notice = (kind, text, ...controls) =>
    html("div", { class: `notice ${kind}`, role: kind === "error" ? "alert" : "note" }, html("span", {}, text), controls);
  let shown;

  function lostNotice() {
    const unsaved = withoutUndos(kernel.pending).length;
    const work = unsaved
      ? `Not saved yet: ${counted(unsaved, "decision")}, which this browser will offer when you open this exploration again.`
      : "Nothing can be decided until it is back.";
    const advice = IN_APP
      ? "If the app has been stopped, start it again and open the address that it shows."
      : "If the kernel has stopped, run the cell again.";
    return notice("error", `Connection lost. ${work} ${advice}`);
  }

  function messageNotice({ text, error, button: action, path }) {
    const box = path != null && html("input", { class: "wide", value: path, "aria-label": "Where the posts are now", placeholder: "A file or folder" });
    const agree = () => kernel.busy || form.request("agree", box ? { path: box.value } : {}, "Starting");
    if (box) box.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), agree());
    return notice(
      error ? "error" : "offer",
      text,
      box,
      Boolean(action) && button(action, agree, { class: "primary" }),
      form.canMend() && button("Change what I asked", () => form.mend(text)),
      button(action ? "Cancel" : "Close", () => kernel.dismiss()),
    );
  }

  function heldNotice() {
    const text = `Not applied, because the work was cut short: ${counted(kernel.held.length, "decision")} of yours.`;
    return notice("held", text, button("Apply", () => kernel.release(true), { class: "primary" }), button("Discard", () => kernel.release(false)));
  }

  function update() {
    const message = kernel.model.get("message");
    const state = JSON.stringify([kernel.lost && [kernel.pending.length], message, kernel.held.length, form.canMend()]);
    if (state === shown) return;
    shown = state;
    fill(element, kernel.lost ? lostNotice() : [Boolean(message.text) && messageNotice(message), kernel.held.length > 0 && heldNotice()]);
    if (element.closest(".torhid-explorer:focus-within")) element.lastChild?.scrollIntoView({ block: "nearest" });
  }

  return { element, update };
}
