// Keeps what was typed in a `data-kept` form: in its history entry, for a reload or Back, and for a project's draft
// in the tab too, so that it is there after other pages and another sign-in. Signing out ends both, in every tab.

const PREFIX = `costline ${document.querySelector(".brand").pathname} `;
const SIGNED_OUT = `${PREFIX}signed out`;

// A browser may block storage, or have no room left.
function ifAllowed(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

const lastSignOut = () => ifAllowed(() => localStorage.getItem(SIGNED_OUT));
const signOutBefore = lastSignOut();
const editor = () => document.querySelector("[data-owner]")?.dataset;
const owner = () => `${PREFIX}${signOutBefore} ${editor()?.owner ?? ""} `;
const stored = (key) => ifAllowed(() => JSON.parse(sessionStorage.getItem(owner() + key)));
const adding = editor()?.adding;
const untouched = editor() && !adding && String(typedIn(keptForm()));
// A new project and each copy have a draft of their own, by address. A model goes into the one last worked on.
let address = editor() && ((adding && stored("last")) || location.pathname);

function remember() {
  const form = lastSignOut() === signOutBefore ? keptForm() : null;
  const typed = form && typedIn(form);
  // A form on another page may answer with the editor.
  address ??= editor()?.copy;
  history.replaceState(form && { typed, owner: owner() }, "", address || document.querySelector("main").dataset.address || null);
  if (!address || !form || form.inert || inFlight?.isLeaving || String(typed) === untouched) return;
  ifAllowed(() => {
    sessionStorage.setItem(owner() + address, JSON.stringify(typed));
    sessionStorage.setItem(`${owner()}last`, JSON.stringify(address));
  });
}

function forget(start) {
  ifAllowed(() => Object.keys(sessionStorage).forEach((key) => key.startsWith(start) && sessionStorage.removeItem(key)));
}

function forgetDraft() {
  if (address) ifAllowed(() => [address, "last"].forEach((key) => sessionStorage.removeItem(owner() + key)));
}

function startAgain() {
  keptForm().remove();
  history.replaceState(null, "");
  location.reload();
}

function hideIfSignedOut() {
  if (lastSignOut() === signOutBefore) return;
  forget(`${PREFIX}${signOutBefore} `);
  if (keptForm()) startAgain();
}

function restore() {
  const inHistory = history.state?.owner === owner() ? history.state.typed : null;
  const typed = (address && stored(address)) ?? inHistory;
  if (!typed) return adding && remember();
  // Until it is filled in again, one keystroke in the blank form would overwrite all that was kept.
  keptForm().inert = true;
  const extra = inHistory ? [] : [["resumed", "true"]];
  if (adding) extra.push(["adding", adding], ["again", "adding"]);
  showAgain(keptForm(), [...extra, ...typed]);
}

document.addEventListener("submit", ({ target }) => {
  // A field that is named "matches" hides the form's own method.
  if (!Element.prototype.matches.call(target, "[action$='/sign-out']")) return;
  ifAllowed(() => localStorage.setItem(SIGNED_OUT, Date.now()));
  forget(PREFIX);
});
document.addEventListener("click", ({ target }) => {
  if (!Element.prototype.matches.call(target, "[data-discards]")) return;
  forgetDraft();
  startAgain();
});
addEventListener("storage", hideIfSignedOut);
addEventListener("pageshow", (event) => event.persisted && hideIfSignedOut());
addEventListener("pagehide", () => address && remember());

if (keptForm()) restore();
