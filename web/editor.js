// The fields for expressions. CodeMirror does the editing, and each field shows its own mistake.
import { mirror, state, Typing } from "./address.js";
import * as cm from "./codemirror.js";
import { offersAt } from "./completion.js";
import { locateError } from "./cut_text.js";
import { byId, make } from "./dom.js";

const setMarks = cm.StateEffect.define();
const marks = cm.StateField.define({
  create: () => cm.Decoration.none,
  update: (old, { effects, docChanged }) => effects.find((each) => each.is(setMarks))?.value ?? (docChanged ? cm.Decoration.none : old),
  provide: (field) => cm.EditorView.decorations.from(field),
});

/** Makes an edit that undo takes back alone, and leaves the caret after it. */
function edit(view, changes) {
  view.dispatch({ changes, selection: { anchor: changes.from + changes.insert.length }, annotations: cm.isolateHistory.of("full") });
}

const take = (view, { from, to, label }) => edit(view, { from, to, insert: label });

async function complete({ state: { doc }, pos }) {
  const offers = await offersAt(doc.toString(), pos);
  const options = offers.map((offer) => ({ label: offer.label, detail: offer.detail, apply: (view) => take(view, offer) }));
  return options.length ? { from: offers[0].from, options, filter: false } : null;
}

/** Takes the chosen offer, or else the first. That is worked out anew, since the list may lag behind quick typing. */
function takeOffer(view) {
  if (cm.acceptCompletion(view)) return true;
  if (cm.completionStatus(view.state) === null) return false;
  const { doc, selection } = view.state;
  offersAt(doc.toString(), selection.main.head).then(([first]) => first && view.state.doc === doc && take(view, first));
  return true;
}

export class Editor {
  /** The arguments of the last error, which holds again if an edit is taken back before it is answered. */
  #lastError = [""];
  onEdit = () => {};
  onFinish = () => {};
  onEnter = () => this.onFinish();

  /** Fills the element `${id}-field`, whose data give its label and placeholder. The text's own element is `id`. */
  constructor(id, { hasLines = false } = {}) {
    const parent = byId(`${id}-field`);
    this.error = make("pre", { id: `${id}-error`, className: "error", role: "alert" });
    // The offers hang below the error, and so never hide it.
    const offers = make("div", { className: "offers" });
    const enter = (view) => {
      cm.closeCompletion(view);
      if (hasLines) cm.insertNewline(view);
      else this.onEnter();
      return true;
    };
    const extensions = [
      marks,
      cm.history(),
      // With no offer chosen, Enter leaves the text as it was typed.
      cm.autocompletion({ override: [complete], selectOnOpen: false, icons: false, activateOnTypingDelay: 0, interactionDelay: 0 }),
      cm.tooltips({ parent: offers }),
      cm.keymap.of([{ key: "Tab", run: takeOffer }, { key: "Enter", run: enter, shift: cm.insertNewline }, ...cm.historyKeymap, ...cm.standardKeymap]),
      cm.placeholder(parent.dataset.placeholder),
      cm.EditorView.lineWrapping,
      cm.EditorView.contentAttributes.of({ id, "aria-label": parent.dataset.label, "aria-describedby": this.error.id }),
      cm.EditorView.domEventObservers({ blur: () => this.onFinish() }),
      cm.EditorView.updateListener.of(({ docChanged }) => {
        if (!docChanged) return;
        const wasComplete = !this.error.textContent;
        // The error's room is kept until the next answer, so that the page does not jump at each key.
        if (!wasComplete) parent.style.minHeight = `${parent.offsetHeight}px`;
        this.error.textContent = "";
        this.onEdit(wasComplete);
        queueMicrotask(() => this.showError(...this.#lastError));
      }),
    ];
    this.view = new cm.EditorView({ parent, extensions });
    parent.append(this.error, offers);
  }

  get text() {
    return this.view.state.doc.toString();
  }

  set text(insert) {
    const lines = this.view.state.toText(insert).toString();
    if (lines !== this.text) edit(this.view, { from: 0, to: this.text.length, insert: lines });
  }

  /** Gives back the room of an error that has gone. */
  shrink() {
    this.error.parentElement.style.minHeight = "";
  }

  /** Makes the change that `changeOf(text, selection)` returns, as a step of its own. */
  insert(changeOf) {
    this.onFinish();
    edit(this.view, changeOf(this.text, this.view.state.selection.main));
    this.view.focus();
    this.view.dom.scrollIntoView({ block: "nearest" });
  }

  /** Shows an error in the text `about`, unless more has been typed since. Its excerpt is looked for from `first` on. */
  showError(message, about, first = 0) {
    this.#lastError = [message, about, first];
    if (message && this.view.state.toText(about).toString() !== this.text) return;
    const { message: words, from, to } = locateError(message, this.text, first);
    if (this.error.textContent !== words) this.error.textContent = words;
    const found = from < to ? [cm.Decoration.mark({ tagName: "mark" }).range(from, to)] : [];
    if (found.length || this.view.state.field(marks).size) this.view.dispatch({ effects: setMarks.of(cm.Decoration.set(found)) });
  }
}

/** Returns an editor for a key of the state. Typing in it also makes the changes `others`. */
export function editorFor(key, others = {}, options = {}) {
  const editor = new Editor(key, options);
  const typing = new Typing(key, others);
  let isMirroring = false;
  editor.onEdit = (wasComplete) => isMirroring || typing.add(editor.text, wasComplete);
  editor.onFinish = () => typing.finish();
  mirror(key, () => {
    isMirroring = true;
    editor.text = state[key];
    isMirroring = false;
  });
  return editor;
}
