import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "src/gen"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["test/**"], languageOptions: { globals: { AbortController: "readonly", process: "readonly" } } },
];
