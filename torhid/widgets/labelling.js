// The page never moves on by itself: it sends one request, and shows the screen that the kernel sends back.

const SLOW_MS = 400;
// After a stall, someone who went on typing needs a moment to notice the new item.
const NOTICE_MS = 700;
const PIECES = /(https?:\/\/\S+|[#＃@]?[\p{L}\p{M}\p{N}_]+)/u;
const MOVES = { arrowleft: "back", backspace: "back", arrowright: "forward", end: "resume", z: "undo" };
const IGNORED = "Keys pressed too early were ignored.";
const UNSURE = { name: "unsure", key: "u", meaning: "You cannot tell. This is kept as no answer, not as a guess." };

// Strings become text nodes, so nothing in a post or a scheme is ever read as markup.
function make(tag, name, ...children) {
  const node = document.createElement(tag);
  if (name) node.className = `tl-${name}`;
  node.append(...children);
  return node;
}

function post(name, text, term = "") {
  const sought = term.split(" ").flatMap((word) => (word ? [word, `#${word}`] : []));
  const pieces = text.split(PIECES).map((piece) => {
    if (sought.includes(piece.toLowerCase())) return make("span", "match", piece);
    if (/^https?:\/\//.test(piece)) return make("span", "link", piece);
    return /^[#＃@][\p{L}\p{N}_]/u.test(piece) ? make("span", "tag", piece) : piece;
  });
  return Object.assign(make("div", name, ...pieces), { dir: "auto" });
}

function keyOf(event) {
  // Some keyboards need Shift for digits, and some have no Latin letters.
  const [, digit, letter] = event.code.match(/^(?:Digit(\d)|Key(\w))$/) ?? [];
  return (digit ?? (letter && event.key > "\x7f" ? letter : event.key)).toLowerCase();
}

function render({ model, el }) {
  const setup = model.get("setup");
  const drafts = new Map();
  let screen, waiting, timer;
  let ignored = false;
  let deafUntil = 0;

  function button(name, key, words, press) {
    const node = make("button", name, make("kbd", "", key), make("span", "", words));
    return Object.assign(node, { type: "button", tabIndex: -1, onclick: press });
  }

  const labels = [...setup.labels, UNSURE];
  const choices = labels.map((label) => button("choice", label.key, label.name, () => send("label", label.name)));
  const moves = {
    back: button("move", "←", "Back", () => send("back")),
    forward: button("move", "→", "Forward", () => send("forward")),
    resume: button("move", "End", "Resume", () => send("resume")),
    undo: button("move", "z", "Undo", () => send("undo")),
  };
  const note = Object.assign(make("input", "note"), { placeholder: "Note, saved with your answer", dir: "auto" });
  Object.assign(note, { maxLength: setup.max_note, ariaLabel: "Note" });
  const [count, bar, card, votes] = [make("span", "count"), make("div", "bar"), make("div", "card"), make("div", "votes")];
  const status = Object.assign(make("span", "status"), { role: "status" });
  card.ariaLive = "polite";
  const meanings = labels.filter((label) => label.meaning);
  const codebook = make(
    "aside",
    "codebook",
    make("div", "heading", "Codebook"),
    make("div", "guide", setup.codebook),
    ...meanings.map((label) => make("div", "entry", make("b", "", label.name), label.meaning)),
  );
  const root = make(
    "div",
    "root",
    make("div", "top", make("span", "", `${setup.settling ? "Settling " : ""}${setup.task} · ${setup.by}`), count),
    make("div", "track", bar),
    make(
      "div",
      "columns",
      make(
        "div",
        "main",
        make("div", "question", setup.question, make("span", "about", setup.about)),
        card,
        votes,
        make("div", "choices", ...choices),
        make("div", "tools", make("label", "noting", make("kbd", "", "n"), note), ...Object.values(moves)),
      ),
      codebook,
    ),
    make("div", "bottom", status, make("span", "hint", "Click here to use the keys")),
  );
  Object.assign(root, { tabIndex: 0, role: "group", ariaLabel: `Labelling ${setup.task}` });
  root.classList.add(`tl-${setup.unit}s`, "tex2jax_ignore", "mathjax_ignore");
  root.dataset.lmSuppressShortcuts = "true";

  function say(kind, words) {
    root.dataset.state = kind;
    status.textContent = words;
  }

  function send(action, label) {
    // A key pressed before the reply was meant for an item that is not on show yet, so it is dropped.
    if (waiting) ignored ||= action === "label";
    if (waiting || (action === "label" && !screen.item)) return;
    if (performance.now() < deafUntil) return say("ready", IGNORED);
    waiting = true;
    if (action !== "note") root.focus({ preventScroll: true });
    say("sent", "");
    const what = label ? `Your answer “${label}” is not saved yet.` : "Nothing has changed yet.";
    const advice = "The kernel is busy or has stopped, and keys do nothing until it replies. If it stopped, run the cells again.";
    timer = setTimeout(() => say("waiting", `${what} ${advice}`), SLOW_MS);
    model.send({ turn: screen.turn, action, label, note: note.value.trim() });
  }

  function cardOf(item) {
    if (!item) return [make("div", "finished", setup.finished)];
    const caption = make("div", "caption", item.caption);
    if (setup.unit === "post") return [post("text", item.text), caption];
    const examples = item.examples.map((text) => post("example", text, item.text));
    return [make("div", "term", make("bdi", "text", item.text), caption), ...examples];
  }

  function show() {
    clearTimeout(timer);
    if (ignored && root.dataset.state === "waiting") deafUntil = performance.now() + NOTICE_MS;
    screen = model.get("screen");
    const { item, place, done, total } = screen;
    count.textContent = `${done.toLocaleString("en")} of ${total.toLocaleString("en")} done`;
    bar.style.width = `${total ? (100 * done) / total : 100}%`;
    const number = item ? [make("span", "number", `${place + 1}`)] : [];
    card.replaceChildren(...number, ...cardOf(item));
    card.scrollTop = 0;
    votes.replaceChildren(
      ...(screen.votes ?? []).map((vote) =>
        make("div", "vote", make("span", "", vote.by), make("b", "", vote.label), make("i", "", vote.note)),
      ),
    );
    choices.forEach((choice, n) => Object.assign(choice, { disabled: !item, ariaPressed: labels[n].name === screen.label }));
    moves.back.disabled = place === 0;
    moves.forward.disabled = moves.resume.disabled = !screen.label;
    note.disabled = !item;
    if (drafts.get(item?.id)?.trim() === screen.note) drafts.delete(item?.id);
    note.value = drafts.get(item?.id) ?? screen.note ?? "";
    if (screen.error) say("error", screen.error);
    else say("ready", [screen.status, ignored && IGNORED].filter(Boolean).join(" "));
    waiting = ignored = false;
  }

  note.addEventListener("input", () => drafts.set(screen.item.id, note.value));
  note.addEventListener("change", () => screen.label && !waiting && send("note"));
  root.addEventListener("mousedown", (event) => {
    if (event.target === note) return;
    event.stopPropagation();
    // Buttons never take the focus: one that was disabled while it had it would hand the keys to JupyterLab.
    if (event.target.closest("button")) event.preventDefault();
    else root.focus({ preventScroll: true });
  });
  root.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey || event.key === "Tab") return;
    if (event.target === note) {
      if (event.key === "Enter" || event.key === "Escape") root.focus({ preventScroll: true });
      return;
    }
    const key = keyOf(event);
    const label = labels.find((each) => each.key === key);
    if (label || key in MOVES || key === "n" || key === " ") event.preventDefault();
    // A key that is held down must not answer for items that no one has read.
    if (event.repeat && !key.startsWith("arrow")) return;
    if (label) send("label", label.name);
    else if (key in MOVES) send(MOVES[key]);
    else if (key === "n" && !waiting) note.focus();
  });

  model.on("change:screen", show);
  show();
  el.append(root);
  return () => clearTimeout(timer);
}

export default { render };
