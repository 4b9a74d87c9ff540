import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc knows which globals exist.
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-undef": "off" } },
  {
    // These scripts share one scope.
    files: ["server/crates/map/page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
