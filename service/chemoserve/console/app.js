// Signing in, and going from page to page.

import { ApiError, call, key } from "./api.js";
import { action, el, field, fill, heading, problem } from "./dom.js";
import { jobsPage } from "./jobs.js";
import { comparePage, modelPage, modelsPage } from "./models.js";
import { predictPage } from "./predict.js";
import { trainPage } from "./train.js";

const [main, nav, account] = ["main", "nav", ".account"].map((selector) => document.querySelector(selector));
const forms = { train: trainPage(), predict: predictPage() }; // built once, so that they keep what was entered
const pages = { models: modelsPage, model: modelPage, compare: comparePage, jobs: jobsPage, ...forms };
let caller = null;

function show(content) {
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · chemoserve`;
  main.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function navigate() {
  if (!caller) return;
  const [, asked, ...parts] = location.hash.split("/");
  const links = caller.role === "predict" ? ["Models", "Predict"] : ["Models", "Train", "Jobs", "Predict"];
  const name = ["model", "compare", ...links.map((text) => text.toLowerCase())].includes(asked) ? asked : "models";
  const section = { model: "models", compare: "models" }[name] ?? name;
  fill(nav, links.map((text) => {
    const page = text.toLowerCase();
    return el("a", { href: `#/${page}`, ariaCurrent: page === section ? "page" : null }, text);
  }));
  show(pages[name](caller, ...parts));
}

async function signIn(secret) {
  if (!/^[ -~]+$/.test(secret)) throw new ApiError(401, "A key has only plain letters, digits and signs.");
  caller = await call("v1/caller", { secret });
  key.set(secret);
  const signOut = () => {
    key.forget();
    location.reload(); // which also forgets the files and results
  };
  fill(account, el("a", { href: "docs" }, "API docs"), el("span", `${caller.name} (${caller.role})`),
    el("button", { onclick: signOut }, "Sign out"));
  navigate();
}

function askForKey(error) {
  caller = null;
  fill(nav);
  fill(account);
  const input = el("input", { type: "password", required: true, autocomplete: "off" });
  show(el("form.card.sign-in", heading("Sign in"), error && problem(error),
    field("API key", input, "Ask your administrator for one. The first is in admin.key, in the service's data folder."),
    action("Sign in", () => signIn(input.value.trim()), { primary: true, type: "submit" })));
  input.focus();
}

addEventListener("hashchange", navigate);
addEventListener("keyrefused", () => {
  key.forget();
  askForKey(new Error("The key is no longer valid."));
});
for (const event of ["dragover", "drop"]) {
  // A file that misses its target would otherwise replace the page.
  addEventListener(event, (drag) => drag.dataTransfer.types.includes("Files") && drag.preventDefault());
}
if (key.get()) signIn(key.get()).catch(askForKey);
else askForKey();
