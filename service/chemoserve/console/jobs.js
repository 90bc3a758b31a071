// Watching jobs, and cancelling them.

import { call, path } from "./api.js";
import { action, badge, el, empty, fill, heading, problem, table, time } from "./dom.js";

const SHOWN = 50;
const POLL_MS = { busy: 500, idle: 4000 };

const isOpen = (job) => ["queued", "running"].includes(job.status);

// A row is updated in place, so that its button keeps the keyboard's focus.
function jobRow({ id, model, method, created_at }) {
  const [status, detail, next] = [el("td"), el("td.wide"), el("td")];
  const [bar, stage] = [el("progress", { ariaLabel: "Progress" }), el("small")];
  let shown;

  function update(job) {
    bar.value = job.progress;
    stage.textContent = job.status === "queued" ? "waiting for a worker" : `${job.stage ?? "starting"}, ${Math.round(100 * job.progress)}%`;
    if (job.status === shown) return;
    fill(status, badge(job.status));
    if (isOpen(job) && !shown) {
      fill(detail, bar, stage);
      fill(next, action("Cancel", () => call(path`v1/jobs/${id}/cancel`, { method: "POST" }).then(update)));
    } else if (!isOpen(job)) {
      const served = job.production_version === job.version ? "in production" : "not in production";
      fill(detail, job.error ? el("span.fault", job.error) : job.version && `Version ${job.version}, ${served}`);
      fill(next, job.version && el("a", { href: `#/model/${model}/${job.version}` }, "Open"));
    }
    shown = job.status;
  }

  return { update, node: el("tr", el("td", el("b", model), " ", el("small", method.toUpperCase())), el("td", time(created_at)), status, detail, next) };
}

export function jobsPage() {
  const list = table(["Model", "Submitted", "Status", "Progress", el("span.unseen", "Action")], []);
  const [rows, body, notice] = [new Map(), list.querySelector("tbody"), el("div")];
  const content = el("section.card", el("p.loading", { role: "status" }, "Loading the jobs…"));

  async function refresh() {
    const [{ jobs }, { workers }] = await Promise.all([call(`v1/jobs?limit=${SHOWN}`), call("readyz")]);
    for (const job of jobs.toReversed()) {
      if (!rows.has(job.id)) body.prepend(rows.set(job.id, jobRow(job)).get(job.id).node);
      rows.get(job.id).update(job);
    }
    if (!list.isConnected) fill(content, jobs.length ? list : empty("No jobs yet. ", el("a", { href: "#/train" }, "Train a model")));
    fill(notice, !workers && jobs.some(isOpen) && el("p.warning", "No worker is running. Jobs wait until one starts."));
    return jobs.some(isOpen);
  }

  async function poll() {
    if (!content.isConnected) return;
    const busy = await refresh().catch((error) => fill(list.isConnected ? notice : content, problem(error)));
    setTimeout(poll, busy ? POLL_MS.busy : POLL_MS.idle);
  }

  setTimeout(poll);
  return [heading("Jobs"), notice, content];
}
