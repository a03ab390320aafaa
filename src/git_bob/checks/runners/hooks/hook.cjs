// Loaded into every Node process of a check. In a test runner, it adds what makes that one report.
"use strict";
const fs = require("fs");
const path = require("path");
const { hooks, reportPath, selectedFiles, selection } = require("./records.cjs");

const MAX_NAMES = 200;
const RUNNERS = [
  [/\/(jest|jest-cli)\/bin\/jest\.js$/, jest],
  [/\/vitest\/vitest\.mjs$/, vitest],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, mocha],
  [/\/jasmine\/bin\/jasmine\.js$/, jasmine],
  [/\/ava\/(entrypoints\/)?cli\.m?js$/, ava],
  [/\/tap\/(bin\/run\.js|dist\/esm\/run\.mjs)$/, tap],
  [/\/tape\/bin\/tape$/, tape],
];
const NO_TEST_RUN = ["--version", "--help", "--listTests", "--showConfig", "--clearCache", "bench", "list"];
const OTHER_COMMANDS = new Map([
  [jasmine, ["init", "examples"]],
  [ava, ["reset-cache"]],
  [tap, ["build", "plugin", "report", "config"]],
]);
const IMPORTS_TAPE = /(?:require\(|from )["']tape["']/;

let restoreArguments = () => {};
exports.restoreArguments = () => restoreArguments();

// The arguments without some switches, and without some options and their values.
function without(words, switches, options) {
  const kept = [];
  for (let index = 0; index < words.length; index++) {
    const name = words[index].split("=")[0];
    const valueFollows = name === words[index];
    if (options.includes(name)) {
      if (valueFollows) index++;
    } else if (switches.includes(name)) {
      if (valueFollows && /^(\d+|true|false)$/.test(words[index + 1])) index++;
    } else {
      kept.push(words[index]);
    }
  }
  return kept;
}

function escaped(text) {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

// The arguments of jest or vitest, narrowed to the selected tests.
function narrowed(words, asPattern) {
  const wanted = selection();
  if (!wanted) return words;
  const kept = without(words, ["--coverage", "--passWithNoTests"], ["-t", "--testNamePattern"]);
  if (wanted.length <= MAX_NAMES && wanted.every((test) => test.length > 1)) {
    kept.push(`--testNamePattern=${wanted.map((test) => escaped(test[test.length - 1].trim())).join("|")}`);
  }
  return [...kept, ...new Set(wanted.map(([file]) => asPattern(file))), "--passWithNoTests"];
}

// The file stays empty if the runner does not get to its end.
function emptyReport(kind) {
  const file = reportPath(kind);
  fs.writeFileSync(file, "");
  return file;
}

function jest(words) {
  const kept = without(words, ["--bail", "-b", "--json"], ["--outputFile"]);
  return narrowed([...kept, "--json", `--outputFile=${emptyReport("jest")}`, "--bail=0"], escaped);
}

function vitest(words) {
  const kept = without(words, ["--bail"], ["--reporter", "--outputFile", "--outputFile.json"]);
  const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${emptyReport("vitest")}`];
  return narrowed([...kept, ...reporters, "--bail=0"], String);
}

function mocha(words) {
  return [...without(words, ["--bail", "-b"], ["--reporter", "-R"]), "--reporter", path.join(__dirname, "mocha.cjs")];
}

function jasmine(words) {
  const kept = without(words, ["--fail-fast", "--parallel"], ["--reporter"]);
  const wanted = selection();
  if (wanted && wanted.length <= MAX_NAMES && wanted.every((test) => test.length > 1)) {
    kept.push(`--filter=${wanted.map((test) => escaped(test[test.length - 1])).join("|")}`);
  }
  return [...kept, `--reporter=${path.join(__dirname, "jasmine.cjs")}`];
}

function ava(words, script) {
  require("./ava.cjs").watch(packageOf(script, "ava"));
  return [...without(words, ["--fail-fast"], []), "--no-fail-fast", ...selectedFiles("ava")];
}

function tap(words, script) {
  const folder = packageOf(script, "tap");
  const output = require("./tap.cjs").watch(folder);
  const kept = without(words, ["--bail", "-b"], ["--output-file", "-o"]);
  const namesAReporter = words.some((word) => /^(--reporter|-R|-f)/.test(word));
  const knowsReporterFile = parseInt(require(path.join(folder, "package.json")).version) >= 19;
  // With an output file, tap prints the raw TAP itself, and its default reporter would print it again.
  if (knowsReporterFile && !namesAReporter) kept.push("--reporter=tap", `--reporter-file=${output}.unused`);
  return [...kept, "--no-bail", `--output-file=${output}`, ...selectedFiles("tap")];
}

function tape(words, script) {
  require("./tape.cjs").watch(script);
  return words;
}

function packageOf(script, name) {
  return `${script.slice(0, script.lastIndexOf(`/${name}/`))}/${name}`;
}

function runnerOf(script) {
  const found = RUNNERS.find(([pattern]) => pattern.test(script));
  if (found) return found[1];
  // As in `node test/index.js`.
  const isOwnFile = !script.includes("/node_modules/") && /\.[cm]?js$/.test(script) && fs.existsSync(script);
  return isOwnFile && IMPORTS_TAPE.test(fs.readFileSync(script, "utf8")) ? tape : null;
}

// A run of selected tests is asked for their results alone, and a linter can take far longer than they do.
function isNeedlessLinter(script, words) {
  const file = path.join(hooks, "selection.linters");
  if (!fs.existsSync(file)) return false;
  const linter = JSON.parse(fs.readFileSync(file, "utf8")).find((name) => script.includes(`/node_modules/${name}/`));
  return Boolean(linter) && require("./linters.cjs").onlyChecks(linter, words, process.env.npm_lifecycle_script || "");
}

// From here on, what a test starts is left alone.
function takeOver() {
  delete process.env.GIT_BOB_RESULTS;
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(process.env.GIT_BOB_NODE_OPTIONS, "").trim();
}

function hookIn() {
  const given = process.argv[1] || "";
  const script = fs.existsSync(given) ? fs.realpathSync(given) : given;
  // `node --test` runs each file in a process of its own.
  if (process.env.NODE_TEST_CONTEXT) {
    const wanted = selection();
    if (wanted && !wanted.some(([file]) => file === script) && wanted.every(([file]) => isEntry(file))) process.exit(0);
    return takeOver();
  }
  const words = process.argv.slice(2);
  const runner = runnerOf(script);
  if (!runner && isNeedlessLinter(script, words)) process.exit(0);
  const isOtherCommand = (OTHER_COMMANDS.get(runner) || []).includes(words[0]);
  if (runner && !isOtherCommand && !words.some((word) => NO_TEST_RUN.includes(word))) {
    const end = words.includes("--") ? words.indexOf("--") : words.length;
    process.argv.splice(2, end, ...runner(words.slice(0, end), script));
    // Tests can read the arguments too, so they are put back once the runner has seen them.
    restoreArguments = () => process.argv.splice(2, process.argv.length, ...words);
    if (runner === jest) setImmediate(restoreArguments);
    return takeOver();
  }
  // For a program such as tsx, which hands these on to Node: see `shim.sh`.
  process.argv.splice(2, words.length, ...without(words, [], ["--test-reporter", "--test-reporter-destination"]));
  // The shim has taken itself off, and npm is about to start the scripts that need it.
  process.env.PATH = `${hooks}/shims/node${path.delimiter}${process.env.PATH}`;
}

// Node names the file in which a test is defined. If that is a helper, any test file may be the one that runs it.
function isEntry(file) {
  return /[._-](test|spec)\.\w+$|\/test([._-][^/]*)?\.\w+$/.test(file);
}

if (process.env.GIT_BOB_RESULTS && require("worker_threads").isMainThread) hookIn();
