const js = require("@eslint/js");

const names = ["__dirname", "Buffer", "console", "fetch", "process"];
const globals = Object.fromEntries(names.map((name) => [name, "readonly"]));

module.exports = [
  js.configs.recommended,
  { languageOptions: { globals } },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
];
