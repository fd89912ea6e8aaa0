// Draws the box as its events leave it. It knows no rule of any procedure.

const $ = (id) => document.getElementById(id);
const FLASH = 1; // the seconds for which food shows, if the log gives it no length
const INKS = ["#56b4e9", "#ff9a4d", "#f08cc8", "#3ecf9f", "#b5a1ff", "#f0e442", "#e8ecf1"];
const NO_EFFECT = { dark: "key was dark", food: "during food", ignored: "not counted" };

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function clockText(seconds) {
  const tenths = Math.floor(Math.abs(seconds) * 10 + 1e-6);
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return `${seconds < 0 ? "-" : ""}${Math.floor(tenths / 600)}:${rest}`;
}

// What the events up to some time come to.
class Scene {
  constructor(events) {
    this.events = events;
    this.foodEnds = !BOX.log || events.some(([, event]) => event === "reward_end");
    this.rewind();
  }

  rewind() {
    this.next = this.trial = this.fedAt = 0;
    this.foodUntil = -Infinity;
    this.lit = new Map();
    this.variables = new Map();
    this.pecks = new Map(BOX.keys.map((key) => [key, []]));
    this.rewards = [];
    this.latest = [];
  }

  seek(time) {
    if (this.next && this.events[this.next - 1][0] > time) this.rewind();
    while (this.events[this.next]?.[0] <= time) this.apply(this.events[this.next++]);
    this.latest = this.latest.slice(-12);
    this.time = time;
  }

  apply(row) {
    const [time, event, key, detail, value] = row;
    if (event === "light_on") this.lit.set(key, { colour: detail || "white", offered: value !== 0 });
    if (event === "light_off") this.lit.delete(key);
    if (event === "peck") this.pecks.get(key)?.push(time);
    if (event === "trial_start") this.trial++;
    if (event === "state") this.variables.set("state", detail);
    if (event === "reward") {
      this.rewards.push([time, key, this.pecks.get(key)?.length]);
      [this.fedAt, this.foodUntil] = [time, this.foodEnds ? Infinity : time + FLASH];
    }
    if (event === "reward_end") this.foodUntil = time > this.fedAt ? time : time + FLASH;
    if (event === "variable") {
      const [name, ...word] = detail.split("=");
      this.variables.set(name, word.length ? word.join("=") : `${+value?.toPrecision(6)}`);
    } else if (key !== "hopper") this.list(row);
  }

  // A run of like responses takes one line, and so does a light that changes colour.
  list(row) {
    const last = this.latest.at(-1)?.row ?? [];
    const same = (...fields) => fields.every((n) => row[n] === last[n]);
    if (row[1] === "light_on" && last[1] === "light_off" && same(0, 2)) this.latest.pop();
    const count = row[1] === "peck" && same(1, 2, 3, 4) ? this.latest.pop().count + 1 : 1;
    this.latest.push({ row, count });
  }
}

function inWords({ row: [, event, key, detail, value], count }) {
  const isLever = BOX.levers.includes(key);
  const words = {
    peck: `${count > 1 ? `${count} responses` : "response"} on ${key}${value === 0 ? ` (${NO_EFFECT[detail] ?? "no effect"})` : ""}`,
    light_on: detail === "unlit" ? `${key} available` : `${key} on${detail && `, ${detail}`}`,
    light_off: `${key} ${isLever ? "withdrawn" : "off"}`,
    reward: `food${value === null ? "" : `, amount ${+value.toPrecision(6)}`}`,
    reward_end: "food ends",
    trial_start: "trial starts",
    session_start: "session starts",
    session_end: `session ends${detail && ` (${detail})`}`,
  };
  return words[event] ?? `${event} ${detail} ${value ?? ""}`;
}

const ports = new Map();
for (const name of BOX.ports.filter((port) => port !== "hopper")) {
  const place = BOX.keys.indexOf(name);
  const port = make(place < 0 ? "div" : "button", "", "port");
  port.append(make("span", "", "shape"), make("b", name), make("i"));
  port.dataset.port = name;
  port.hidden = BOX.spare.includes(name);
  $(place < 0 ? "lights" : "keys").append(port);
  ports.set(name, port);
}

function drawPort(name, port, scene) {
  const always = BOX.always.includes(name) ? { colour: "unlit", offered: true } : undefined;
  const light = scene.lit.get(name) ?? always;
  const pecks = scene.pecks.get(name);
  if (light?.colour === "unlit" && !BOX.levers.includes(name)) BOX.levers.push(name);
  const isLever = BOX.levers.includes(name);
  let words = light?.colour ?? (isLever ? "withdrawn" : pecks ? "dark" : "off");
  if (words === "unlit") words = "available";
  if (pecks && light && !light.offered) words += ", signal only";
  port.hidden &&= !light && !pecks?.length;
  port.dataset.colour = light?.colour ?? "";
  port.classList.toggle("lever", isLever);
  port.classList.toggle("offered", Boolean(light?.offered));
  port.classList.toggle("struck", scene.time - pecks?.at(-1) < 0.15);
  port.querySelector("i").textContent = words;
}

// Fills a list with pairs of a name and a value. A list with none is not shown.
function drawList(id, pairs = []) {
  const list = $(id);
  if (list.drawn === (list.drawn = JSON.stringify(pairs))) return;
  list.parentElement.hidden = !pairs.length;
  list.replaceChildren(...pairs.map(([name, value, className]) => {
    const item = make("div", "", className);
    item.append(make("dt", name), make("dd", value));
    return item;
  }));
}

function drawRecord(scene, duration) {
  const [left, right, top, bottom] = [40, 700, 10, 140];
  const round = (least, steps) => steps.find((step) => step >= least) ?? least;
  const seconds = duration || 60 * round(scene.time / 60, [1, 2, 4, 8, 16, 32, 64, 128, 256]);
  const most = Math.max(...[...scene.pecks.values()].map((times) => times.length), 20);
  const height = round(most, [10, 14, 20, 30, 40, 60, 80, 100].map((n) => n * 10 ** (`${most}`.length - 2)));
  const x = (time) => left + ((right - left) * Math.max(time, 0)) / seconds;
  const y = (count) => bottom - ((bottom - top) * count) / height;
  const parts = [];
  const add = (tag, attributes, text = "") => {
    const part = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) part.setAttribute(name, value);
    parts.push(Object.assign(part, { textContent: text }));
  };
  for (const share of [0, 0.5, 1]) {
    add("path", { d: `M${left},${y(share * height)}H${right}`, class: "grid" });
    add("text", { x: left - 6, y: y(share * height) + 4, "text-anchor": "end" }, share * height);
    const label = clockText(share * seconds).slice(0, -2);
    add("text", { x: x(share * seconds), y: 166, "text-anchor": "middle" }, label);
  }
  let labels = 0;
  for (const [place, [key, times]] of [...scene.pecks].entries()) {
    if (!times.length) continue;
    const ink = INKS[place % INKS.length];
    const stride = Math.ceil(times.length / 1000);
    const steps = times.flatMap((time, n) => (n % stride ? [] : `H${x(time)}V${y(n + 1)}`));
    const pips = scene.rewards.filter(([, earner]) => earner === key);
    const line = `M${left},${bottom}${steps.join("")}L${x(scene.time)},${y(times.length)}`;
    add("path", { d: line + pips.map(([time, , n]) => `M${x(time)},${y(n)}l5,7`).join(""), stroke: ink });
    add("text", { x: right + 10, y: top + 4 + 14 * labels++, style: `fill: ${ink}` }, `${key} ${times.length}`);
  }
  add("path", { d: scene.rewards.map(([time]) => `M${x(time)},${bottom + 3}v8`).join(""), class: "food" });
  add("text", { x: right + 10, y: bottom + 11, class: "food" }, "food");
  $("record").replaceChildren(...parts);
}

function draw(scene, duration) {
  for (const [name, port] of ports) drawPort(name, port, scene);
  const feeding = scene.time < scene.foodUntil;
  $("hopper").classList.toggle("up", feeding);
  $("hopper").querySelector("i").textContent = feeding ? "food" : "no food";
  $("wall").classList.toggle("bright", scene.lit.has("house"));
  $("clock").textContent = clockText(scene.time);
  const responses = [...scene.pecks.values()].reduce((sum, times) => sum + times.length, 0);
  const known = (what, count) => (BOX.unrecorded.includes(what) ? "not recorded" : count);
  drawList("counts", [
    ["responses", known("pecks", responses)],
    ["rewards", known("rewards", scene.rewards.length)],
    ["trial", scene.trial || "–"],
  ]);
  drawList("variables", [...scene.variables]);
  drawList("events", scene.latest.map((line) => [clockText(line.row[0]), inWords(line), line.row[1]]).reverse());
  drawRecord(scene, duration);
}
