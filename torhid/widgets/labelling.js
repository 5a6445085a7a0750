// The page never moves on by itself: it sends one request, and shows the screen that the kernel sends back.

const SLOW_MS = 400;
// After a stall, someone who went on typing needs a moment to notice the new item.
const NOTICE_MS = 700;
const PIECES = /(https?:\/\/\S+|[#＃@]?[\p{L}\p{M}\p{N}_]+)/u;
const MOVES = { arrowleft: "back", backspace: "back", arrowright: "forward", end: "resume", z: "undo" };
const IGNORED = "Keys pressed too early were ignored.";
const STOPPED = document.body.dataset.voila
  ? "If the app has been stopped, start it again and open the address that it shows."
  : "If the kernel has stopped, run the cells again.";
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

/** The name that this tab works under. It outlasts a reload, and no other tab sees it. */
function remembered(key, name) {
  try {
    if (name) sessionStorage.setItem(key, name);
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}

/** The form that asks who is at this tab. `names` can be chosen with a click. */
function door(setup, names, sit) {
  const name = Object.assign(make("input", "name"), { ariaLabel: "Your name", placeholder: "Your name", dir: "auto" });
  const known = names.map((each) => Object.assign(make("button", "known", each), { type: "button", onclick: () => sit(each) }));
  const form = make(
    "form",
    "door",
    make("div", "ask", setup.ask),
    make("div", "row", name, make("button", "start", "Start")),
    make("div", "row", ...(known.length ? ["Or go on as", ...known] : [])),
  );
  form.onsubmit = (event) => (event.preventDefault(), sit(name.value.trim()));
  return form;
}

function render({ model, el }) {
  const setup = model.get("setup");
  const tab = Math.random().toString(36).slice(2);
  const memory = `torhid ${setup.doing} ${setup.task}`;
  const drafts = new Map();
  let screen, waiting, timer;
  // Whether a note was begun before its item came.
  let early = false;
  let ignored = false;
  let deafUntil = 0;

  function button(name, key, words, press) {
    const node = make("button", name, make("kbd", "", key), make("span", "", words));
    // The second click of a double click would land on an item that no one has read.
    const onclick = (event) => event.detail > 1 || press();
    return Object.assign(node, { type: "button", tabIndex: -1, onclick });
  }

  const labels = [...setup.labels, UNSURE];
  const choices = labels.map((label) => button("choice", label.key, label.name, () => send("label", label.name)));
  const moves = {
    back: button("move", "←", "Back", () => send("back")),
    forward: button("move", "→", "Forward", () => send("forward")),
    resume: button("move", "End", "Resume", () => send("resume")),
    undo: button("move", "z", "Undo", () => send("undo")),
  };
  const note = Object.assign(make("input", "note"), { placeholder: "A note", dir: "auto" });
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
  const who = make("bdi", "who");
  const other = Object.assign(make("button", "other", "Not you?"), { type: "button", onclick: () => waiting || ask([]) });
  const entrance = make("div", "entrance");
  const work = make(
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
  );
  const root = make(
    "div",
    "root",
    make("div", "top", make("span", "seat", setup.doing, who, other), make("span", "task", setup.task), count),
    make("div", "track", bar),
    entrance,
    work,
    make("div", "bottom", status, make("span", "hint", "Click here to use the keys")),
  );
  Object.assign(root, { tabIndex: 0, role: "group", ariaLabel: `Labelling ${setup.task}` });
  root.classList.add(`tl-${setup.unit}s`, "tex2jax_ignore", "mathjax_ignore");
  root.dataset.lmSuppressShortcuts = "true";

  function say(kind, words) {
    root.dataset.state = kind;
    status.textContent = words;
  }

  function sit(name, chosen = true) {
    if (waiting) return;
    waiting = true;
    // The form is about to go, and the keys must not fall to JupyterLab.
    if (chosen) root.focus({ preventScroll: true });
    say("opening", "Opening…");
    timer = setTimeout(() => say("opening", `Still opening. ${STOPPED}`), 20 * SLOW_MS);
    model.send({ tab, action: "sit", name, chosen });
  }

  function ask(names, error) {
    screen = waiting = null;
    drafts.clear();
    root.classList.remove("tl-seated");
    card.replaceChildren();
    bar.style.width = "0";
    entrance.replaceChildren(door(setup, names, sit));
    // In a notebook, the focus is taken only from the widget itself.
    if (root.contains(document.activeElement) || document.body.dataset.voila) entrance.querySelector("input").focus();
    say(error ? "error" : "asking", error ?? "");
  }

  function receive(reply) {
    if (reply.tab !== tab) return;
    clearTimeout(timer);
    if (!reply.screen) return ask(reply.names, reply.error);
    if (reply.name) {
      remembered(memory, (who.textContent = reply.name));
      entrance.replaceChildren();
      root.classList.add("tl-seated");
      if (document.body.dataset.voila) root.focus({ preventScroll: true });
    }
    show(reply.screen);
  }

  /** Letters that follow are a note, whatever the kernel is doing. */
  function startNote() {
    // After the last item, the note is for that one.
    if (!waiting && !screen.item && screen.total) send("back");
    if (waiting && !early) [early, note.value] = [true, ""];
    note.disabled = false;
    note.focus();
  }

  function send(action, label) {
    // A key pressed before the reply was meant for an item that is not on show yet, so it is dropped.
    if (waiting) ignored ||= action === "label";
    if (waiting || (action === "label" && !screen.item)) return;
    if (performance.now() < deafUntil) return say("ready", IGNORED);
    waiting = true;
    if (action !== "note" && !early) root.focus({ preventScroll: true });
    say("sent", "");
    const what = label ? `Your answer “${label}” is not saved yet.` : "Nothing has changed yet.";
    const advice = `There is no reply, and keys do nothing until one comes. ${STOPPED}`;
    timer = setTimeout(() => say("waiting", `${what} ${advice}`), SLOW_MS);
    model.send({ tab, turn: screen.turn, action, label, note: note.value.trim() });
  }

  function cardOf(item) {
    if (!item) return [make("div", "finished", setup.finished)];
    const caption = make("div", "caption", item.caption);
    if (setup.unit === "post") return [post("text", item.text), caption];
    const examples = item.examples.map((text) => post("example", text, item.text));
    return [make("div", "term", make("bdi", "text", item.text), caption), ...examples];
  }

  function show(next) {
    if (ignored && root.dataset.state === "waiting") deafUntil = performance.now() + NOTICE_MS;
    screen = next;
    if (early && !screen.item && screen.total) {
      [waiting, deafUntil] = [false, 0];
      return send("back");
    }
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
    if (early && item) drafts.set(item.id, [drafts.get(item.id) ?? screen.note, note.value].filter(Boolean).join(" "));
    note.value = drafts.get(item?.id) ?? screen.note ?? "";
    if (screen.error) say("error", screen.error);
    else say("ready", [screen.status, ignored && IGNORED].filter(Boolean).join(" "));
    const finishedEarly = early && document.activeElement !== note;
    waiting = ignored = early = false;
    if (finishedEarly) keepNote();
  }

  function keepNote() {
    if (waiting || !screen?.item || note.value.trim() === (screen.note ?? "")) return;
    if (screen.label) return send("note");
    model.send({ tab, action: "jot", item: screen.item.id, note: (screen.note = note.value.trim()) });
  }

  note.addEventListener("focus", () => waiting && !early && startNote());
  note.addEventListener("input", () => early || drafts.set(screen.item.id, note.value));
  note.addEventListener("blur", keepNote);
  root.addEventListener("mousedown", (event) => {
    if (event.target.closest("input")) return;
    event.stopPropagation();
    // Buttons never take the focus: one that was disabled while it had it would hand the keys to JupyterLab.
    if (event.target.closest("button")) event.preventDefault();
    else root.focus({ preventScroll: true });
  });
  root.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (!screen || event.target === other) return;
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
    else if (key === "n") startNote();
  });

  model.on("msg:custom", receive);
  el.append(root);
  sit(remembered(memory), false);
  return () => {
    clearTimeout(timer);
    model.off("msg:custom", receive);
  };
}

export default { render };
