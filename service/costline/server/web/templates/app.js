// Every form works without this. It sends them in place, so that a refusal keeps the chosen file and Back has no
// form to send again, and it follows long work. kept.js is served as part of it.
"use strict";

const AS_SCRIPT = { "X-Costline-Script": "true" };
const busy = document.getElementById("busy");
let inFlight = null;

// A field hides the form's property of the same name, and a model's inputs may have any name.
const keptForm = () => document.querySelector("form[data-kept]");
const typedIn = (form) => [...new FormData(form)].filter(([name]) => name !== "once");
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

function complain(form, ...message) {
  const fault = Object.assign(document.createElement("p"), { className: "fault whole", role: "alert", tabIndex: -1 });
  fault.append(...message);
  form.querySelector(".fault.whole")?.remove();
  form.prepend(fault);
  fault.focus();
}

function swapIn(page, isAgain) {
  const [before, after] = [document.querySelector("main"), page.querySelector("main")];
  const focused = document.activeElement;
  const opened = [...before.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
  const [chosen, blank] = [before, after].map((main) => main.querySelector("input[type=file]"));
  const [files, caret, scrolled] = [chosen?.files, focused.selectionStart, scrollY];
  for (const summary of after.querySelectorAll("details > summary")) {
    summary.parentElement.open ||= opened.includes(summary.textContent);
  }
  const first = after.querySelector("[aria-invalid], .fault") ?? after.querySelector("[autofocus], [data-first]");
  first?.removeAttribute("autofocus");
  before.replaceWith(after);
  document.title = page.title;
  if (blank && files) blank.files = files;
  scrollTo(0, scrolled);
  const same = document.getElementById(focused.id);
  ((isAgain ? same : first ?? same) ?? after).focus({ preventScroll: isAgain || !first });
  if (document.activeElement === same && caret != null) same.setSelectionRange(caret, caret);
  remember();
}

async function save(form, response) {
  const name = response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  form.querySelector(".fault.whole")?.remove();
  form.querySelector("[role=status]").textContent = `It is in your downloads, as ${name}. Read the notes at its top.`;
}

async function send(form, action, fields) {
  const isAgain = fields.some(([name]) => name === "again");
  if (inFlight && !inFlight.isAgain) return;
  inFlight?.abort();
  const attempt = (inFlight = Object.assign(new AbortController(), { isAgain }));
  const isFile = form.getAttribute("enctype") === "multipart/form-data";
  const body = isFile ? new FormData() : new URLSearchParams();
  for (const [name, value] of fields) body.append(name, value);
  const sent = String(typedIn(form));
  const slow = setTimeout(() => (busy.hidden = false), 400);
  document.body.ariaBusy = "true";
  if (form.matches("[data-downloads]")) form.querySelector("[role=status]").textContent = "";
  try {
    const response = await fetch(action, { method: "POST", body, headers: AS_SCRIPT, signal: attempt.signal });
    if (response.status === 204) return leaveFor(response);
    if (response.headers.has("Content-Disposition")) return await save(form, response);
    const page = await parsed(response);
    const problem = page.getElementById("problem");
    if (problem) complain(form, ...problem.childNodes);
    else if (!page.querySelector("main")) complain(form, `The server answered ${response.status}. Nothing was stored.`);
    // Whatever was typed meanwhile must not be lost.
    else if (isAgain && sent !== String(typedIn(form))) return showAgain(form);
    else swapIn(page, isAgain);
  } catch (error) {
    if (error.name !== "AbortError") complain(form, "Costline did not answer, or the file has changed. Try again.");
  } finally {
    clearTimeout(slow);
    if (inFlight === attempt && !attempt.isLeaving) settle();
  }
}

function settle() {
  inFlight = null;
  busy.hidden = true;
  if (keptForm()) keptForm().inert = false;
  document.body.ariaBusy = null;
}

function leaveFor(response) {
  if (inFlight) inFlight.isLeaving = true;
  forgetDraft();
  // A job's page would only send Back forward again.
  location[document.getElementById("progress") ? "replace" : "assign"](response.headers.get("Location"));
}

function showAgain(form, typed = typedIn(form)) {
  return send(form, form.getAttribute("action"), [...typed, ["again", "true"]]);
}

async function followJob() {
  const response = await fetch(location.href, { headers: AS_SCRIPT }).catch(() => null);
  if (response?.status === 204) return leaveFor(response);
  const progress = response && (await parsed(response)).getElementById("progress");
  if (progress) document.getElementById("progress").replaceChildren(...progress.childNodes);
  else if (response?.status < 500) return location.reload();
  setTimeout(followJob, 500);
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form === keptForm()) remember();
  if ((submitter?.getAttribute("formmethod") ?? form.getAttribute("method")) !== "post") return;
  event.preventDefault();
  send(form, submitter?.getAttribute("formaction") ?? form.getAttribute("action"), [...new FormData(form, submitter)]);
});

// Copies the ticked drivers into the links and grids that lead to a step, since the server has not seen them yet.
function carryChoices(form) {
  const names = ["target", "ranked", "use"];
  const chosen = [...new FormData(form)].filter(([name]) => names.includes(name));
  for (const link of document.querySelectorAll("a[data-carries]")) {
    link.search = new URLSearchParams([...new URLSearchParams(link.search)].filter(([name]) => !names.includes(name)).concat(chosen));
  }
  for (const grid of document.querySelectorAll("form[data-carries]")) {
    for (const old of grid.querySelectorAll("input")) if (names.includes(old.name)) old.remove();
    for (const [name, value] of chosen) grid.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.name === "use") carryChoices(target.form);
  if (target.matches("[data-again]")) showAgain(target.form);
  if (target.matches("[data-at-once]") && target.files.length) target.form.requestSubmit();
});

// Cleared, so that choosing the same file again still fires a change event.
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-downloads] [type=file]")) target.value = "";
});

// Typing is blocked while a form is being sent, since the answer would overwrite it.
document.addEventListener("beforeinput", (event) => inFlight && !inFlight.isAgain && event.preventDefault());

let remembering;
document.addEventListener("input", ({ target }) => {
  if (target.closest("[data-downloads]")) return;
  // An answer must not pass for that of the inputs now beside it.
  for (const answer of document.querySelectorAll(".answer")) answer.classList.add("stale");
  clearTimeout(remembering);
  if (keptForm()?.contains(target)) remembering = setTimeout(remember, 200);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const input = document.querySelector(".drop input");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    input.closest(".drop").classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const one = new DataTransfer();
    one.items.add(event.dataTransfer.files[0]);
    input.files = one.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

busy.querySelector("button").addEventListener("click", () => {
  inFlight?.abort();
  stop();
  settle();
});
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  settle();
  // Reset, so that choosing the same file again still fires a change event.
  document.querySelector("[data-at-once]")?.form.reset();
});

if (document.getElementById("progress")) followJob();
