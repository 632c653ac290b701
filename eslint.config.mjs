import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["src/playground/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["src/playground/**"], languageOptions: { globals: globals.node } },
];
