import { box, choice, field, make } from "./player/dom.js";

/** Controls that each stand for a flag of the CLI. */
export class Flags {
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  controls = new Map();

  /**
   * Returns a field for a flag: a box to tick, a choice, or else text.
   * @param {string} flag @param {string} title @param {boolean | string[] | string} kind whether it is ticked, the choices, or a hint
   */
  add(flag, title, kind) {
    const control = Array.isArray(kind)
      ? choice([["", "automatic"], ...kind.map((word) => [word])])
      : make(
          "input",
          typeof kind === "boolean" ? { type: "checkbox", checked: kind } : { placeholder: kind, size: 14 },
        );
    this.controls.set(flag, control);
    return field(make("span", {}, `${title} `, make("code", {}, `--${flag}`)), control);
  }

  /** Returns those that are set and on show. @param {string[]} except */
  list(...except) {
    return [...this.controls]
      .filter(([flag, control]) => !except.includes(flag) && !control.closest("label")?.hidden)
      .flatMap(([flag, control]) => {
        if (control instanceof HTMLInputElement && control.type === "checkbox")
          return control.checked ? [`--${flag}`] : [];
        return control.value.trim() ? [`--${flag}=${control.value.trim()}`] : [];
      });
  }

  /** Marks and opens those that a refusal names as its way out. @param {string} message */
  offer(message) {
    for (const [flag, control] of this.controls) {
      const named = new RegExp(`--${flag}(?![\\w-])`).test(message);
      control.closest("label")?.classList.toggle("offered", named);
      if (named) control.closest("details")?.setAttribute("open", "");
    }
  }

  reset() {
    this.offer("");
    for (const control of this.controls.values())
      Object.assign(control, control.type === "checkbox" ? { checked: false } : { value: "" });
  }
}

/** Adds the flags that say how to read a file, and returns their fields. @param {Flags} flags @param {HTMLElement[]} more */
export function readingOptions(flags, ...more) {
  const fields = [
    flags.add("features", "Use only", "columns"),
    flags.add("ignore", "Leave out", "columns"),
    flags.add("categorical", "Categories", "columns"),
    flags.add("text", "Free text", "columns"),
    flags.add("keep-label", "Classes, not gaps", "NA"),
    flags.add("sheet", "Sheet", "the first"),
    flags.add("header", "Header’s line", "automatic"),
    flags.add("separator", "Separator", ["comma", "semicolon", "tab", "bar", "spaces"]),
    flags.add("decimal", "Decimal mark", ["point", "comma"]),
    flags.add("date-order", "Dates", ["day-first", "month-first"]),
    flags.add("label-case", "Yes and yes", ["fold", "keep"]),
    ...more,
    flags.add("no-header", "No header", false),
    flags.add("drop-missing", "Drop rows with gaps", false),
  ];
  return make("details", {}, make("summary", {}, "How to read it"), box("options", ...fields));
}

/** Returns a place to drop or to choose a file. @param {string} title @param {string} hint @param {(file: File) => void} onFile */
export function dropZone(title, hint, onFile) {
  const input = make("input", { type: "file" });
  const heading = make("strong", {}, title);
  const zone = make("label", { className: "drop" }, input, heading, make("span", { className: "caption" }, hint));
  /** @param {File} [file] */
  const take = (file) => {
    if (!file) return;
    heading.textContent = file.name;
    zone.classList.add("filled");
    onFile(file);
  };
  input.onchange = () => {
    take(input.files?.[0]);
    input.value = ""; // The same file may be chosen again, once it is mended.
  };
  zone.ondragover =
    zone.ondragleave =
    zone.ondrop =
      (event) => {
        event.preventDefault();
        zone.classList.toggle("over", event.type === "dragover");
        if (event.type === "drop") take(event.dataTransfer?.files[0]);
      };
  return zone;
}

/** Returns the line of a text file that a refusal names. @param {File} file @param {string} message */
export async function quotedLine(file, message) {
  const [mostBytes, mostShown] = [32 << 20, 400];
  const number = message.startsWith(`${file.name}:`) && /^\d+(?=:)/.exec(message.slice(file.name.length + 1))?.[0];
  if (!number) return;
  const text = await file
    .slice(0, mostBytes)
    .text()
    .catch(() => "");
  const line = text.split(/\r\n|\n|\r/, Number(number))[Number(number) - 1];
  if (line === undefined || text.slice(0, 1000).includes("\0")) return; // It is packed, or not in UTF-8.
  return make("pre", {}, make("span", { className: "caption" }, `${number} │ `), line.slice(0, mostShown));
}

/** @param {File} file */
export function download(file) {
  const href = URL.createObjectURL(file);
  make("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string[]} notes */
export function noteList(notes) {
  return notes.length > 0 && make("ul", { className: "notes" }, ...notes.map((note) => make("li", {}, note)));
}
