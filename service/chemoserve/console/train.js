// Drop files, see what was understood, and train.

import { call } from "./api.js";
import { action, check, choice, count, el, empty, field, fill, heading, load, notes, number, pagedTable, perTarget, plots } from "./dom.js";
import { filePicker } from "./files.js";

const KINDS = { spectra: "spectra", descriptors: "rows of descriptors", smiles: "structures" };
const TREATMENTS = [
  ["", "Compare several"],
  ["[]", "None"],
  ...[
    ["Autoscaling", { step: "autoscale" }],
    ["SNV", { step: "snv" }],
    ["SNV, first derivative", { step: "snv" }, { step: "savgol", derivative: 1 }],
    ["Baseline, total area", { step: "baseline" }, { step: "total_area" }],
    ["Alignment, Pareto scaling", { step: "align" }, { step: "pareto" }],
  ].map(([text, ...steps]) => [JSON.stringify(steps), text]),
];

function understood({ samples, notes: said, plots: drawn }) {
  const [sizes, bad] = [new Map(), samples.filter((sample) => sample.error)];
  for (const { label } of samples) if (label) sizes.set(label, (sizes.get(label) ?? 0) + 1);
  const targets = Object.keys(samples.find((sample) => sample.values)?.values ?? {});
  const learned = sizes.size
    ? `Classes: ${[...sizes].sort().slice(0, 20).map(([label, size]) => `${label} (${size})`).join(", ")}${sizes.size > 20 ? ", …" : ""}.`
    : targets.length && `Values: ${targets.join(", ")}.`;
  const cells = (sample) => [
    [sample.id, sample.file !== sample.id && el("small.note", sample.file)],
    sample.label ?? (sample.values && perTarget(sample.values, (value) => number(value, 6))),
    sample.group,
    sample.error ? el("span.fault", sample.error) : sample.smiles ? el("code", sample.smiles) : count(sample.points ?? 0, "value"),
  ];
  return [
    el("p", el("b", `${samples.length.toLocaleString("en")} ${KINDS[(samples.find(({ error }) => !error) ?? samples[0]).kind]}. `), learned || ""),
    !learned && el("p.warning", "No labels or values were found. Add a sheet that lists them, or name their column under “How to read the files”."),
    bad.length > 0 && el("p.warning", `${count(bad.length, "sample")} cannot be used; see the top of the table.`),
    notes(said),
    plots(drawn),
    pagedTable(["Id", "Known", "Group", "Content"], [...bad, ...samples.filter((sample) => !sample.error)], cells, 6),
  ];
}

export function trainPage() {
  const preview = el("div.stack");
  const prompt = "A table of spectra, descriptors or SMILES; or instrument files, with a sheet of their labels.";
  const picker = filePicker({ training: true, prompt, onchange: look });
  const name = el("input", { required: true, autocomplete: "off", autocapitalize: "off", placeholder: "ginseng-origin" });
  const method = choice({}, [["auto", "Automatic: a blend of both"], ["fllr", "FLLR: classes, by spectral windows"], ["msr", "MSR: values or classes"]]);
  const treatment = choice({}, TREATMENTS);
  const confidence = el("input", { type: "number", min: 0.5, max: 0.9999, step: "any", placeholder: "0.95" });
  const more = el("input", { placeholder: '{"exclude": [[2300, 2400]]}', spellcheck: false });
  const skip = el("input", { type: "checkbox" });

  function look() {
    if (picker.isEmpty()) return fill(preview, empty("What the files hold will be shown here."));
    const body = picker.form({ preview: true });
    return load(preview, "Reading the files…", () => call("v1/files/read", { body }).then(understood, picker.revealFor));
  }

  function options() {
    let typed;
    try {
      typed = JSON.parse(more.value.trim() || "{}");
    } catch (error) {
      throw new Error(`More options: ${error.message}`);
    }
    if (typed?.constructor !== Object) throw new Error("More options: must be a JSON object");
    const preprocessing = treatment.value ? JSON.parse(treatment.value) : undefined;
    return { preprocessing, confidence: confidence.valueAsNumber || undefined, skip_bad_samples: skip.checked, ...typed };
  }

  async function train() {
    if (picker.isEmpty()) throw new Error("Choose the files to train on first.");
    const body = picker.form({ model: name.value.trim(), method: method.value, options: JSON.stringify(options()) });
    name.ariaInvalid = null;
    await call("v1/jobs", { body }).catch((error) => {
      if (error.message.startsWith("model:")) Object.assign(name, { ariaInvalid: "true" }).focus();
      picker.revealFor(error);
    });
    location.hash = "#/jobs";
  }

  look();
  const page = el("form", heading("Train a model"),
    el("section.card", el("h2", "1. Files"), picker.node),
    el("section.card", el("h2", "2. What was understood"), preview),
    el("section.card.stack", el("h2", "3. Model"),
      el("div.fields.roomy", field("Name", name, "Lower-case letters, digits, - and _. A known name gets a new version."),
        field("Method", method)),
      el("details", el("summary", "Options"), el("div.fields", field("Preprocessing", treatment),
        field("Confidence", confidence), field("More options", more, "As JSON; see the API docs"))),
      check("Leave out samples that cannot be used", skip),
      action("Train", train, { primary: true, type: "submit" })));
  return () => page;
}
