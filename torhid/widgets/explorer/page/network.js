const MARGIN = 10;
const GLIDE_MS = 350;

/** The network, laid out by the kernel as in the saved figure. */
function networkPanel(select) {
  const scene = svg("g");
  const canvas = svg("svg", { tabindex: 0, role: "group", "aria-label": "Network", onpointerdown: grab }, scene);
  const key = html("p", { class: "hint" });
  const tools = html(
    "div",
    { class: "tools" },
    button("+", () => zoom(1.3), { title: "Zoom in", "aria-label": "Zoom in" }),
    button("−", () => zoom(1 / 1.3), { title: "Zoom out", "aria-label": "Zoom out" }),
    button("⟲", reset, { title: "Reset the view", "aria-label": "Reset the view" }),
  );
  let sketch, selected, frame;
  let [nodes, links, camera, dragged] = [[], [], { x: 0, y: 0, scale: 1 }, new Map()];

  const pointAt = (event, within) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(within.getScreenCTM().inverse());

  function place() {
    scene.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
    for (const node of nodes) node.element.setAttribute("transform", `translate(${node.x} ${node.y})`);
    for (const { element, ends } of links) element.setAttribute("d", `M${ends.map(({ x, y }) => `${x} ${y}`).join("L")}`);
  }

  function zoom(factor, around = { x: sketch.width / 2, y: sketch.height / 2 }) {
    const scale = Math.min(8, Math.max(0.5, camera.scale * factor));
    const shift = (axis) => around[axis] - ((around[axis] - camera[axis]) * scale) / camera.scale;
    camera = { x: shift("x"), y: shift("y"), scale };
    place();
  }

  function reset() {
    [camera, dragged] = [{ x: 0, y: 0, scale: 1 }, new Map()];
    show(sketch);
  }

  // The wheel scrolls the page until the network has been clicked.
  const onWheel = (event) => {
    if (!event.ctrlKey && !canvas.contains(document.activeElement)) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), pointAt(event, canvas));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  function grab(down) {
    if (down.button) return;
    const node = nodes.find(({ element }) => element.contains(down.target));
    const [held, within] = node ? [node, scene] : [camera, canvas];
    let [last, moved] = [pointAt(down, within), false];
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (!moved) return;
      cancelAnimationFrame(frame);
      const now = pointAt(event, within);
      Object.assign(held, { x: held.x + now.x - last.x, y: held.y + now.y - last.y });
      last = now;
      if (node) dragged.set(node.term, { x: node.x, y: node.y });
      place();
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (!moved) select(node?.term ?? null);
    };
  }

  function light(term) {
    const chosen = nodes.find((node) => node.term === term);
    const lit = links.filter(({ ends }) => ends.includes(chosen));
    const near = new Set([chosen, ...lit.flatMap(({ ends }) => ends)]);
    for (const link of links) link.element.classList.toggle("dim", Boolean(chosen) && !lit.includes(link));
    for (const node of nodes) {
      node.element.classList.toggle("dim", Boolean(chosen) && !near.has(node));
      node.element.classList.toggle("selected", node.term === selected);
    }
  }

  function drawNode(node) {
    const events = {
      onpointerenter: () => light(node.term),
      onpointerleave: () => light(selected),
      onkeydown: (event) => event.key === "Enter" && select(node.term),
    };
    return svg(
      "g",
      { class: `node ${node.role}`, "data-term": node.term, tabindex: 0, ...events },
      svg("title", {}, `${node.label}: ${number(node.size)} ${sketch.size_means}`),
      svg("circle", { class: "reach", r: node.radius + 4 }),
      node.apart && svg("circle", { class: "ring", r: node.radius + 1.2 }),
      svg("circle", { class: "disc", r: node.radius, style: `--colour: ${node.colour}` }),
      svg("text", { y: node.radius + 1.05 * node.font_size, "font-size": node.font_size }, node.label),
    );
  }

  function drawLink(link) {
    const ends = [nodes[link.one], nodes[link.other]];
    const stroke = ends[0].colour === ends[1].colour ? ends[0].colour : "currentColor";
    const title = svg("title", {}, `${ends[0].label} and ${ends[1].label}: ${number(link.weight)} ${sketch.weight_means}`);
    return { ends, element: svg("path", { class: "link", stroke, "stroke-width": link.width }, title) };
  }

  function show(next) {
    sketch = next;
    const { width, height, strip } = sketch;
    const before = new Map(nodes.map(({ term, x, y }) => [term, { x, y }]));
    nodes = sketch.nodes.map((node) => ({ ...node, element: drawNode(node) }));
    links = sketch.links.map(drawLink);
    canvas.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${width + 2 * MARGIN} ${height + 2 * MARGIN}`);
    const band = height > strip && [
      svg("rect", { class: "strip", y: strip + 4, width, height: height - strip, rx: 4 }),
      svg("text", { class: "caption", x: 6, y: strip + 15 }, "Broader tags: they go with the topic, but pull in no posts"),
    ];
    fill(scene, band, [...links, ...nodes].map(({ element }) => element));
    const widths = links.length ? ` Width: ${sketch.weight_means}.` : "";
    key.textContent = `Area: ${sketch.size_means}.${widths} Colour: communities. ${sketch.notes.join(" ")}`;
    light(selected);
    glide(before);
  }

  /** Move nodes from where they were, so that the eye can follow a change. */
  function glide(before) {
    const goals = sketch.nodes.map((node) => dragged.get(node.term) ?? node);
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const start = performance.now();
    const step = () => {
      const left = still ? 0 : Math.max(0, 1 - (performance.now() - start) / GLIDE_MS) ** 3;
      nodes.forEach((node, index) => {
        const [to, from = to] = [goals[index], before.get(node.term)];
        Object.assign(node, { x: to.x + (from.x - to.x) * left, y: to.y + (from.y - to.y) * left });
      });
      place();
      if (left) frame = requestAnimationFrame(step);
    };
    cancelAnimationFrame(frame);
    step();
  }

  const element = html("section", { class: "card network" }, canvas, tools, key);
  const forget = () => ([nodes, camera, dragged] = [[], { x: 0, y: 0, scale: 1 }, new Map()]);
  return { element, show, forget, choose: (term) => light((selected = term)) };
}
