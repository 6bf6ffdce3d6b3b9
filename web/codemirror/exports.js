// What the page uses of CodeMirror. cmake/web.cmake bundles it as web/codemirror.js.
export { acceptCompletion, autocompletion, closeCompletion, completionStatus } from "@codemirror/autocomplete";
export { history, historyKeymap, insertNewline, isolateHistory, standardKeymap } from "@codemirror/commands";
export { StateEffect, StateField } from "@codemirror/state";
export { Decoration, EditorView, keymap, placeholder, tooltips } from "@codemirror/view";
