// Results, each with its reason.

import { call, download, path } from "./api.js";
import { action, badge, count, el, load, notes, number, pagedTable, percent, perTarget, plots, table } from "./dom.js";

const PAGE = 10;
const CONFORMS = new Map([[true, ["ok", "yes"]], [false, ["error", "no"]], [null, ["inconclusive", "undecided"]]]);

const span = ([low, high]) => (low === high ? number(low, 6) : `${number(low, 6)} to ${number(high, 6)}`);

// To two significant digits of half the interval.
function rounded(value, [low, high]) {
  const decimals = 1 - Math.floor(Math.log10((high - low) / 2));
  return decimals <= 12 ? value.toFixed(Math.max(decimals, 0)) : number(value, 6);
}

// Only what can be reported stands in the column of results, and outside the domain not even a guess is shown.
function cells({ id, file, status, label, value, estimate, probabilities, interval, distance, claim, conforms, error, notes: said }) {
  const reported = status === "ok" && (label ?? perTarget(value, (own, name) => rounded(own, name ? interval[name] : interval)));
  const guess = ["ok", "inconclusive"].includes(status) && (probabilities
    ? `${status === "ok" ? "" : `${estimate}, `}${percent(probabilities[estimate])}`
    : interval && perTarget(interval, (ends) => ends.map((end) => rounded(end, ends)).join(" to ")));
  const note = error ? el("small.note.fault", error) : said.length > 0 && el("small.note", said.join("; ").replace("outside the domain: ", ""));
  return {
    Sample: [id, file && file !== id && el("small.note", file)],
    Status: [badge(status), note],
    Result: reported ? el("b", reported) : "–",
    [interval ? "Interval" : "Probability"]: guess,
    Distance: distance != null && number(distance),
    Claim: claim,
    Conforms: claim != null && badge(...CONFORMS.get(conforms)),
  };
}

// Only the columns that this model and request fill.
function titlesFor(results) {
  const fields = { Probability: "probabilities", Interval: "interval", Distance: "distance", Claim: "claim", Conforms: "claim" };
  return ["Sample", "Status", "Result", ...Object.keys(fields).filter((title) => results.some((one) => one[fields[title]] != null))];
}

function drivers({ windows, estimate }) {
  const place = ({ start, end, traces }) => span([start, end]) + (traces ? `, traces ${span(traces)}` : "");
  const rows = windows.map((one) => [place(one), one.contribution >= 0 ? "for" : "against", number(Math.abs(one.contribution), 2)]);
  return [el("h3", "The windows that did most"), table(["Window", `For or against ${estimate}`, "Log odds"], rows)];
}

function reason({ result, plots: drawn }) {
  const sound = result.probabilities
    ? `Every class but ${result.label} is ruled out, and the sample is inside the domain.`
    : "The sample is inside the domain.";
  return [
    el("p", badge(result.status), " ", result.status === "ok" ? sound : result.error ?? result.notes.at(-1)),
    result.conforms === false && el("p.warning", `It is sold as ${result.claim}, and does not conform.`),
    plots(drawn),
    result.status !== "outside_domain" && result.windows?.length > 0 && drivers(result),
  ];
}

export function verdicts(reply, body) {
  const { model, version, results } = reply;
  const address = path`v1/models/${model}@${version}/`;
  const [title, why] = [el("h2", { tabIndex: -1 }), el("div.stack")];

  function explain(row) {
    title.textContent = `Why: ${results[row].id}`;
    load(why, "Drawing…", () => call(`${address}plots?row=${row}`, { body }).then(reason));
  }

  const whyButton = (result, row) => !result.error && el("button", {
    ariaLabel: `Why: ${result.id}`,
    onclick() {
      explain(row);
      title.focus();
      title.scrollIntoView();
    },
  }, "Why");
  const titles = titlesFor(results);
  const shown = (result) => titles.map((name) => cells(result)[name] || "–");
  const failed = results.filter(({ conforms }) => conforms === false).length;
  const ok = results.filter(({ status }) => status === "ok").length;
  const first = results.findIndex(({ error }) => !error);
  if (first >= 0) explain(first);
  return [
    el("section.card.stack",
      el("div.heading", el("h2", { tabIndex: -1 }, `${ok.toLocaleString("en")} of ${count(results.length, "result")} reportable`),
        action("Download CSV", () => download(`${model}-${version}-results.csv`, `${address}predict`, { body, accept: "text/csv" }))),
      failed > 0 && el("p.warning", `${count(failed, "result")} not as claimed.`),
      el("small", `From ${model}, version ${version}, at a confidence of ${percent(reply.confidence)}.`),
      pagedTable([...titles, el("span.unseen", "Reason")], results, (result, row) => [...shown(result), whyButton(result, row)], PAGE),
      reply.samples?.length > 0 && [el("h3", "Replicates together"), pagedTable(titles, reply.samples, shown, PAGE)],
      notes(reply.notes)),
    first >= 0 && el("section.card", title, why),
  ];
}
