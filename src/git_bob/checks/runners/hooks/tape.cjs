// Records each test of tape, and runs only the selected ones.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { recorder, selection } = require("./records.cjs");

// The file that defines a test: the first on the stack that is neither a package's nor this one.
function callingFile() {
  const places = new Error().stack.match(/(?:file:\/\/)?(?<=[\s(]|file:\/\/)\/[^\n()]+(?=:\d+:\d+)/g) || [];
  const own = places.find((place) => !place.includes("/node_modules/") && place !== __filename) || "";
  return own.startsWith("file:") ? fileURLToPath(own) : own;
}

function messageOf(assertion) {
  const { name, operator, error, at } = assertion;
  return [`${name} (${operator})`, at, error && error.stack].filter(Boolean).join("\n");
}

// Whether the process is ending with tests that have not begun. tape calls those failed.
let isCutShort = false;

function follow(test, file, names, write) {
  let assertions = 0;
  let hasSubtests = false;
  let hasBegun = false;
  let hasFailed = false;
  let isExcused = Boolean(test._skip || test._todo);
  const report = (status, message) => write("result", { file, names, status, message, group: hasSubtests && !assertions });
  test.once("prerun", () => {
    hasBegun = true;
    write("begin", { file, names });
  });
  test.on("test", (inner) => {
    hasSubtests = true;
    follow(inner, file, [...names, inner.name], write);
  });
  test.on("result", (assertion) => {
    if (!hasBegun) isCutShort = true;
    if (!hasBegun || typeof assertion === "string") return;
    assertions++;
    if (assertion.skip || assertion.todo) {
      isExcused = true;
    } else if (!assertion.ok && !hasFailed) {
      // At once: a test that fails may never end.
      hasFailed = true;
      report("failed", messageOf(assertion));
    }
  });
  test.once("end", () => {
    if (hasBegun && !hasFailed) report(isExcused ? "skipped" : "passed");
  });
}

// `script` is tape's own program, or a test file that imports tape.
exports.watch = function watch(script) {
  const folder = path.dirname(require.resolve("tape", { paths: [path.dirname(script)] }));
  const { prototype } = require(`${folder}/lib/results.js`);
  const { push, close } = prototype;
  const write = recorder("tape");
  const wanted = selection();
  prototype.push = function (test) {
    const file = callingFile();
    if (wanted && !wanted.some(([other, name]) => other === file && [undefined, test.name].includes(name))) {
      test._skip = true;
    } else {
      write("plan", { file, names: [test.name] });
      follow(test, file, [test.name], write);
    }
    return push.call(this, test);
  };
  prototype.close = function () {
    if (!isCutShort) write("end");
    return close.call(this);
  };
};
