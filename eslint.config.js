import js from "@eslint/js";
import globals from "globals";

const MARKUP_MESSAGE = "A model's strings must never be parsed as markup: create elements instead.";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["viewer/page/**"],
    languageOptions: { globals: { ...globals.browser, Dygraph: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: MARKUP_MESSAGE,
        })),
      ],
    },
  },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
