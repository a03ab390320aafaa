// A reporter for mocha that records each test, runs on after failures, and runs only the selected tests.
"use strict";
const { restoreArguments } = require("./hook.cjs");
const { recorder, selection, textOf } = require("./records.cjs");

function place(item, file) {
  return { file: item.file || file || "", names: item.titlePath().filter(Boolean) };
}

function isWanted(test, wanted) {
  const { file, names } = place(test);
  return wanted.some(([other, ...start]) => other === file && start.every((name, index) => name === names[index]));
}

// Takes out the tests that are not selected, and records the others as planned.
function plan(suite, wanted, write) {
  suite.bail(false);
  suite.tests = suite.tests.filter((test) => !wanted || isWanted(test, wanted));
  suite.tests.forEach((test) => write("plan", place(test)));
  suite.suites.forEach((inner) => plan(inner, wanted, write));
}

module.exports = function Reporter(runner) {
  const write = recorder("mocha");
  restoreArguments();
  const print = process.stdout.write.bind(process.stdout);
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const report = (status) => (item, error) => {
    const message = textOf(error);
    // A hook's failure is that of its suite, whose tests do not run.
    const group = item.type === "hook";
    const where = group ? place(item.parent, item.file) : place(item);
    write("result", Object.assign({ status, message, group, seconds: (item.duration || 0) / 1000 }, where));
    counts[status]++;
    if (error) print(`FAILED ${item.fullTitle()}\n${message}\n\n`);
  };
  runner.once("start", () => plan(runner.suite, selection(), write));
  runner.on("test", (test) => write("begin", place(test)));
  runner.on("pass", report("passed"));
  runner.on("fail", report("failed"));
  runner.on("pending", report("skipped"));
  runner.once("end", () => {
    write("end");
    print(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped\n`);
  });
};
