// A reporter for node:test that records each test.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { recorder, textOf } = require("./records.cjs");

function fileOf(data) {
  const file = data.file || "";
  return file.startsWith("file:") ? fileURLToPath(file) : path.resolve(file);
}

function statusOf(type, data) {
  if (data.skip !== undefined || data.todo !== undefined || data.expectFailure) return "skipped";
  if (type === "test:pass") return "passed";
  // A group's status is that of its own code.
  return data.details.error.failureType === "subtestsFailed" ? "passed" : "failed";
}

function messageOf({ skip, details: { error } }) {
  if (typeof skip === "string") return skip;
  return textOf(error && (error.cause || error));
}

module.exports = async function* report(events) {
  const write = process.env.GIT_BOB_RESULTS ? recorder("node:test") : () => {};
  const names = [];
  const printed = new Map();
  let lastDepth = 0;
  for await (const { type, data } of events) {
    if (type === "test:start") {
      names.splice(data.nesting, names.length, data.name);
    } else if (type === "test:stderr") {
      printed.set(fileOf(data), `${printed.get(fileOf(data)) || ""}${data.message}`.slice(-8000));
    } else if (type === "test:pass" || type === "test:fail") {
      const file = fileOf(data);
      // A file is reported as a test where it has no others, or fails outside them.
      const isFile = data.nesting === 0 && path.resolve(data.name) === file;
      const status = statusOf(type, data);
      write("result", {
        file,
        names: isFile ? [] : [...names.slice(0, data.nesting), data.name],
        status,
        message: isFile ? printed.get(file) : messageOf(data),
        seconds: data.details.duration_ms / 1000,
        group: data.details.type === "suite" || lastDepth > data.nesting || (isFile && status !== "passed"),
      });
      lastDepth = data.nesting;
    }
  }
  write("end");
};
