// Turns clicks and keystrokes into orders. A live session's go to the server; a replay's are
// carried out here.

const SPEEDS = [1, 2, 5, 10, 30, 100];
const SEEN = ["light_on", "light_off", "reward", "reward_end", "trial_start"];
let scene = new Scene([]);
let state = { time: 0, speed: 1, running: false };
let socket, duration, lastFrame, drawn;

function order(what) {
  if (BOX.log) replay(what);
  else if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(what));
}

function replay(what) {
  if (what.do === "run" && state.time >= duration) state.time = 0;
  if (what.do === "run" || what.do === "pause") state.running = what.do === "run";
  if (what.do === "speed") state.speed = what.speed;
  if (what.do === "jump") {
    const next = BOX.log.find(([time, event]) => time > state.time && SEEN.includes(event));
    state.time = next?.[0] ?? duration;
  }
}

function startReplay(log, time, notice) {
  BOX.log = log;
  scene = new Scene(log);
  duration = Math.max(log.at(-1)?.[0] ?? 0, 0.1);
  state = { time: Math.min(time, duration), speed: state.speed, running: false, notice };
  Object.assign($("slider"), { max: duration, hidden: false });
  for (const part of document.querySelectorAll(".live")) part.hidden = true;
  for (const key of $("keys").children) key.disabled = true;
}

function hear({ status, events }) {
  for (const row of events) scene.events.push(row);
  if (status.ended) return startReplay(status.log ?? scene.events, Infinity, status.ended);
  state = { ...state, ...status };
  if (state.started === false && !state.signals) order({ do: "run" });
  if (state.started && state.signals && !$("signals").children.length) {
    const names = { magazine: "Head entry" };
    $("signals").append(...state.signals.map((signal) => button(names[signal] ?? signal, { do: "send", signal })));
  }
}

function button(text, what) {
  return Object.assign(make("button", text), { onclick: () => order(what) });
}

function hint() {
  if (BOX.log) return "Drag the slider to go to any moment.";
  if (!state.started) return state.signals ? "The program is loaded. Press START." : "Connecting…";
  if (!state.by_hand) return "The bird is responding. Press a key to take over.";
  return "You are the bird. Click a key, or type its number.";
}

function drawControls() {
  const play = state.started === false ? "START" : "Play";
  $("run").firstChild.textContent = state.running ? "Pause" : play;
  $("swap").hidden = !state.has_bird;
  $("swap").firstChild.textContent = state.by_hand ? "Hand back" : "Take over";
  SPEEDS.forEach((speed, n) => ($("speeds").children[n].ariaPressed = speed === state.speed));
  $("slider").value = state.time;
  $("slider").ariaValueText = clockText(state.time);
  const notice = state.notice || hint();
  if ($("notice").textContent !== notice) $("notice").textContent = notice;
  $("notice").classList.toggle("news", Boolean(state.notice));
  drawList("states", state.states);
  drawList("shown", state.shown);
}

function frame(now) {
  if (BOX.log && state.running) {
    state.time = Math.min(state.time + (Math.min(now - lastFrame, 500) / 1000) * state.speed, duration);
    state.running = state.time < duration;
  }
  lastFrame = now;
  if (drawn !== (drawn = JSON.stringify([state, scene.events.length]))) {
    scene.seek(state.time);
    draw(scene, duration);
    drawControls();
  }
  requestAnimationFrame(frame);
}

BOX.keys.forEach((key, place) => {
  const port = ports.get(key);
  const peck = () => port.disabled || order({ do: "peck", key });
  port.onpointerdown = (event) => event.button || peck();
  port.onclick = (event) => event.detail || peck(); // from the keyboard, with no pointer
  port.dataset.key = "1234567890qwe"[place];
  if (!BOX.log) port.querySelector("b").append(" ", make("kbd", port.dataset.key, "live"));
});
$("speeds").append(...SPEEDS.map((speed) => button(`${speed}×`, { do: "speed", speed })));
$("run").onclick = () => order({ do: state.running ? "pause" : "run" });
for (const id of ["jump", "swap", "stop"]) $(id).onclick = () => order({ do: id });
$("slider").oninput = () => (state.time = $("slider").valueAsNumber);

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const step = { "+": 1, "=": 1, "-": -1 }[event.key];
  if (step) $("speeds").children[SPEEDS.indexOf(state.speed) + step]?.click();
  for (const part of document.querySelectorAll("[data-key]")) {
    if (part.dataset.key === event.key.toLowerCase()) part.click();
  }
};

if (BOX.log) {
  window.onhashchange = () => {
    const link = new URLSearchParams(location.hash.slice(1));
    startReplay(BOX.log, Math.max(+link.get("t"), 0) || 0, link.get("note"));
  };
  window.onhashchange();
  state.running = !location.hash;
}
if (location.search.startsWith("?token=")) {
  socket = new WebSocket(location.href.split("#")[0].replace("http", "ws"));
  socket.onmessage = (message) => BOX.log || hear(JSON.parse(message.data));
  socket.onclose = () => BOX.log || startReplay(scene.events, Infinity, "The command has ended.");
  // A browser keeps a page that is left, and its socket, for the Back button.
  window.onpagehide = () => socket.close();
  window.onpageshow = (event) => event.persisted && location.reload();
}
requestAnimationFrame(frame);
