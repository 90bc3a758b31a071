// Choosing files, and saying how to read them.

import { check, choice, count, el, field, fill } from "./dom.js";

const AUTOMATIC = ["", "Automatic"];
const MOST_NAMED = 2000;
const SYSTEM_FILE = /(^|\/)(\.[^/]*|~\$[^/]*|thumbs\.db|desktop\.ini)$/i;

const text = (name, label, hint) => field(label, el("input", { name }), hint);
const amount = (name, label) => field(label, el("input", { name, type: "number", step: "any", min: 0 }));
const oneOf = (name, label, ...options) => field(label, choice({ name }, [AUTOMATIC, ...options]));

const readingFields = (training) => [
  text("id_column", "Id column"),
  training && [
    text("label_column", "Label column"),
    text("target_columns", "Target columns", "Separated by semicolons"),
    text("group_column", "Group column", "Lots or days that validation keeps whole"),
    oneOf("kind", "Samples are", ["spectra"], ["descriptors"], ["smiles", "SMILES"]),
    amount("bin_width", "Bin width for peak lists"),
  ],
  !training && text("claim_column", "Claim column", "What each sample is sold as"),
  text("replicate_column", "Replicate column"),
  text("smiles_column", "SMILES column"),
  text("ignore_columns", "Columns to ignore", "Separated by semicolons"),
  text("sheet", "Sheet"),
  text("labels_sheet", "Sheet of labels"),
  text("signal", "Signal", "A column, block, channel or polarity"),
  text("axis_column", "Axis column"),
  oneOf("trace_kind", "Traces are", ["curve", "Curves"], ["peaks", "Peak lists"]),
  text("encoding", "Encoding", "Such as cp949"),
  !training && text("sample_id", "Sample id", "For a single trace"),
  oneOf("orientation", "Orientation", ["rows", "A sample in each row"], ["columns", "A sample in each column"]),
  oneOf("decimal", "Decimal mark", [".", "Point"], [",", "Comma"]),
  text("axis_unit", "Axis unit", "For files that state none, such as cm-1"),
  text("intensity_unit", "Intensity unit", "For files that state none, such as absorbance"),
  training && [
    amount("time_step", "Time step for ions (s)"),
    check("Read GC-MS or LC-MS runs as a trace per ion", el("input", { name: "ions", type: "checkbox" })),
  ],
];

// Everything under a dropped folder, named by its path.
async function filesUnder(entry) {
  if (SYSTEM_FILE.test(entry.name)) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...then) => entry.file(...then))]];
  const found = [];
  for (let reader = entry.createReader(), batch; (batch = await new Promise((...then) => reader.readEntries(...then))).length; ) {
    found.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
  return found;
}

export function filePicker({ training, prompt, onchange, onanswer }) {
  const files = new Map();
  const [chosen, tally, asking] = [el("div.row.chosen"), el("div.row"), el("div")];
  const changed = () => {
    fill(asking);
    onchange();
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
    event.preventDefault(); // here it applies the option, and does not submit the form
    event.target.blur();
    event.target.focus();
  };
  const options = el("div.fields", { onchange: changed, onkeydown }, readingFields(training));
  const details = el("details", el("summary", "How to read the files"), options);

  function change(added) {
    const replaced = added.map(([name]) => name).filter((name) => files.has(name));
    for (const [name, file] of added) if (!SYSTEM_FILE.test(name)) files.set(name, file);
    const remove = (...names) => () => {
      names.forEach((name) => files.delete(name));
      change([]);
      input.focus();
    };
    const chip = (name) => el("button.chip", { type: "button", ariaLabel: `Remove ${name}`, onclick: remove(name) }, name);
    fill(chosen, [...files.keys()].slice(0, MOST_NAMED).map(chip));
    fill(tally,
      files.size > 1 && [count(files.size, "file"), el("button", { type: "button", onclick: remove(...files.keys()) }, "Remove all")],
      replaced.length > 0 && el("p.warning", { role: "alert" },
        `${count(replaced.length, "earlier file")} of the same name, such as ${replaced[0]}, made way. To keep both, drop their folders.`));
    changed();
  }

  // The answer goes into its field, where it can be seen and taken back.
  function ask({ option, values, file }) {
    const find = () => [...options.querySelectorAll("[name]")].find(({ name }) => name === option);
    if (!find()) options.append(text(option, option.replaceAll("_", " ")));
    const input = find();
    const said = (value) => [...(input.options ?? [])].find((one) => one.value === value)?.text ?? value;
    const answer = (value) => () => {
      input.value = value;
      details.open = true;
      input.focus();
      changed();
      onanswer?.();
    };
    const title = `How should ${file ?? "the files"} be read? ${input.labels[0].firstChild.textContent}:`;
    details.open ||= !values.length;
    fill(asking, values.length > 0 && el("div.stack", { role: "group", ariaLabel: title }, el("b", title),
      el("div.row.chosen", values.map((value) => el("button", { type: "button", onclick: answer(value) }, said(value))))));
  }

  const input = el("input.unseen", { type: "file", multiple: true });
  input.onchange = () => {
    change([...input.files].map((file) => [file.name, file]));
    input.value = "";
  };
  const zone = el("label.drop", input, el("b", "Drop files or a folder here, or choose files"), el("small", prompt));
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async ({ dataTransfer }) => {
    zone.classList.remove("over");
    const found = [...dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : [[file.name, file]];
    });
    change((await Promise.all(found)).flat());
  };

  return {
    node: el("div.stack", zone, tally, chosen, asking, details),
    isEmpty: () => files.size === 0,
    // The files and the reading options, with `fields`. Those that are blank are left out.
    form(fields = {}) {
      const form = new FormData();
      for (const [name, file] of files) form.append("file", file, name);
      const entered = [...options.querySelectorAll("[name]")].flatMap(({ name, type, value, checked }) =>
        (name.endsWith("_columns") ? value.split(";") : [value])
          .map((one) => [name, type === "checkbox" ? checked : one.trim()]));
      for (const [name, value] of [...entered, ...Object.entries(fields)]) if (value) form.append(name, value);
      return form;
    },
    // Shows an error's question, and opens the options when it names one of them.
    revealFor(error) {
      if (error.question) ask(error.question);
      details.open ||= [...options.querySelectorAll("[name]")].some(({ name }) => error.message.includes(`\`${name}\``));
      throw error;
    },
  };
}
