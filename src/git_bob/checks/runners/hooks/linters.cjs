// Knowing a linter that only checks. One that formats, fixes or writes a report may make what the tests need.
"use strict";

const CHECK_ONLY = ["--check", "-c", "--list-different", "-l"];
const CHECKING_OPTIONS = [
  ...CHECK_ONLY,
  ...["--config", "--ext", "--ignore-path", "--ignore-pattern", "--ignore-unknown"],
  ...["--cache", "--no-cache", "--cache-location", "--color", "--no-color", "--quiet", "--verbose"],
  ...["--max-warnings", "--report-unused-disable-directives", "--deny-warnings"],
];
// Unless told to check only, these print or write their input in another form.
const FORMATTERS = ["biome", "prettier", "remark"];

// Whether nothing can depend on a linter but the script's next step. `line` is the package's script that is running.
exports.onlyChecks = (name, words, line) => {
  const steps = line.split("&&").map((step) => step.trim());
  // Something may read its output or its exit code.
  if (steps.some((step) => /[|&;<>$`\n]/.test(step))) return false;
  // Otherwise a program has started it, for ends of its own.
  if (!steps.some((step) => step.replace(/^npx /, "").split(" ")[0] === name)) return false;
  const options = words.filter((word) => word.startsWith("-")).map((word) => word.split("=")[0]);
  if (FORMATTERS.includes(name) && !words.some((word) => CHECK_ONLY.includes(word))) return false;
  return options.every((option) => CHECKING_OPTIONS.includes(option));
};
