// A reporter for Jasmine that records each test.
"use strict";
const { restoreArguments } = require("./hook.cjs");
const { recorder } = require("./records.cjs");

const STATUSES = { passed: "passed", failed: "failed", pending: "skipped" };

function messageOf(result) {
  return result.failedExpectations.map((failure) => `${failure.message}\n${failure.stack || ""}`).join("\n");
}

module.exports = class Reporter {
  constructor() {
    this.write = recorder("jasmine");
    this.groups = [];
    restoreArguments();
  }

  suiteStarted(suite) {
    this.groups.push(suite.description);
  }

  specDone(spec) {
    // The failure of its suite stands for it.
    if (messageOf(spec).startsWith("Not run because a beforeAll")) return;
    // One that a filter has left out has another status.
    if (STATUSES[spec.status]) this.report(spec, [...this.groups, spec.description], STATUSES[spec.status], false);
  }

  suiteDone(suite) {
    if (suite.failedExpectations.length) this.report(suite, this.groups, "failed", true);
    this.groups.pop();
  }

  jasmineDone(run) {
    if (run.failedExpectations.length) console.log(messageOf(run));
    console.log(`Jasmine: ${run.overallStatus} ${run.incompleteReason || ""}`);
    this.write("end");
  }

  report(result, names, status, group) {
    const message = messageOf(result);
    if (message) console.log(`FAILED ${result.fullName}\n${message}\n`);
    this.write("result", { file: result.filename || "", names, status, message, group, seconds: result.duration / 1000 || 0 });
  }
};
