// npm install --no-package-lock && npm run lint
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", ".tools/", "build/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, Bokeh: "readonly" } },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "prefer-const": "error",
      "no-eval": "error",
      // Names from reports must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Use h() or fill()." })),
      ],
    },
  },
];
