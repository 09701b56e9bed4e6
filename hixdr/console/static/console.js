// The server draws every page. This sends changes to the API, loads the page again, and gives keys to the buttons.
//
//   data-call="POST /api/…"  on a form: send its fields there as JSON, together with data-with
//   data-opens="ID"          on a button: open that dialog, and lend its form the button's data
//   data-done, data-undo     what to say afterwards, with the answer's {status}, and the call that takes it back
//   data-then                the page to go to afterwards
//   data-key="a"             the key that presses it

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const recall = (name) => JSON.parse(sessionStorage.getItem(name));
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

// From a change until the new page is there, a second key must not act on what the old one shows.
let busy = false;

async function call(request, body = {}) {
  const [method, path] = request.split(" ");
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": document.body.dataset.csrf ?? "" };
  const response = await fetch(path, { method, headers, body: method === "GET" ? null : JSON.stringify(body) }).catch(() => {
    throw new Error("The console does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

async function change({ call: request, done, undo, then }, body, fault) {
  if (busy) return;
  busy = true;
  try {
    const response = await call(request, body);
    const file = response.headers.get("Content-Disposition")?.match(/filename="(.*)"/)?.[1];
    if (file) {
      Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: file }).click();
      $("dialog[open]").close();
      busy = false;
      return toast(done);
    }
    const { left, status } = response.status === 200 ? await response.json() : {};
    const rest = left ? ` That leaves ${left} of its findings, which may be unrelated.` : "";
    remember("toast", done ? { text: done.replace("{status}", status) + rest, undo } : null);
    then ? location.replace(then) : location.reload();
  } catch (error) {
    busy = false;
    fault ? (fault.textContent = error.message) : toast(error.message, null, true);
  }
}

function toast(text, undo, failed = false) {
  const box = $("#toast"), button = $("button", box);
  $("span", box).textContent = text;
  box.classList.toggle("failed", failed);
  box.hidden = false;
  button.hidden = !undo;
  button.onclick = () => {
    const [request, body] = JSON.parse(undo);
    change({ call: request, done: "Undone." }, body);
  };
  clearTimeout(box.timer);
  box.timer = setTimeout(() => (box.hidden = button.hidden = true), 15_000);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.call || event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  const body = JSON.parse(form.dataset.with ?? "{}");
  for (const field of form.querySelectorAll("[name]")) body[field.name] = field.type === "checkbox" ? field.checked : field.value;
  if ("invitation" in body) body.invitation = location.hash.slice(1);
  change(form.dataset, body, $(".fault", form));
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-opens]");
  if (!button) return;
  const dialog = document.getElementById(button.dataset.opens), form = $("form", dialog);
  if (button.dataset.call) {
    form.reset();
    for (const name of ["call", "with", "done", "undo", "then"]) {
      name in button.dataset ? (form.dataset[name] = button.dataset[name]) : delete form.dataset[name];
    }
    $(".about", form).textContent = button.closest("article")?.querySelector(".subject").textContent ?? "";
    $(".fault", form).textContent = "";
  }
  dialog.showModal();
});

$(".filters")?.addEventListener("change", ({ target }) => target.matches("select") && target.form.submit());

// The queue keeps its place: on the same incident, or on the one that has moved up into its row.
const rows = all("#queue [data-id]");
const here = location.pathname + location.search;
let chosen = -1;

function choose(index, focus) {
  rows[chosen]?.classList.remove("chosen");
  chosen = Math.max(0, Math.min(index, rows.length - 1));
  rows[chosen].classList.add("chosen");
  remember("queue", { page: here, ids: rows.map((row) => row.dataset.id), chosen });
  if (focus) $(".opens", rows[chosen]).focus();
}

const queue = recall("queue");
if (rows.length) {
  const last = queue?.page === here ? queue : { ids: [], chosen: 0 };
  const same = rows.findIndex((row) => row.dataset.id === last.ids[last.chosen]);
  choose(same < 0 ? last.chosen : same, true);
  // Choosing moves the rows, which must not happen between a mouse button's press and its release.
  rows.forEach((row, index) => {
    row.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && choose(index));
    row.addEventListener("click", () => choose(index));
  });
} else if ($("#back") && queue) {
  const index = queue.ids.indexOf($(".incident").dataset.id);
  $("#back").href = queue.page;
  if (index >= 0) {
    remember("queue", { ...queue, chosen: index });
    for (const [link, id] of [[$("#previous"), queue.ids[index - 1]], [$("#next"), queue.ids[index + 1]]]) {
      if (id) Object.assign(link, { href: `/incidents/${id}`, hidden: false });
    }
  }
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || busy || $("dialog[open]")) return;
  if (target.matches("input, select")) return key === "Escape" && rows.length ? choose(chosen, true) : undefined;
  const step = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[key];
  if (step && rows.length) {
    event.preventDefault();
    return choose(chosen + step, true);
  }
  const control = all("[data-key]").find((each) => each.dataset.key === key && each.checkVisibility());
  // A key that is held down must not close the whole queue.
  if (!control || event.repeat) return;
  event.preventDefault();
  control.matches("input") ? control.select() : control.click();
});

// The page never changes under the reader's hand. It only says that it is out of date.
async function look() {
  const waiting = await call("GET /api/waiting").then((response) => response.json(), () => null);
  if (!waiting) return Object.assign($(".service"), { className: "service stopped", textContent: "Logged out or cut off" });
  const counts = all("[data-count]");
  const more = counts.some((count) => waiting[count.dataset.count] > Number(count.textContent.replaceAll(",", "")));
  if (more || !$(".service").classList.contains(waiting.service)) $("#news").hidden = false;
}

if ($("#news")) {
  $("#news").onclick = () => location.reload();
  setInterval(look, 10_000);
}
const said = recall("toast");
remember("toast", null);
if (said) toast(said.text, said.undo);
document.body.dataset.ready = "";
