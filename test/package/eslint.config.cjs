const js = require("@eslint/js");

const globals = { __dirname: "readonly", console: "readonly", process: "readonly" };

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals } },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
];
