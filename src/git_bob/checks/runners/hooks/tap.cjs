// Records each test of tap, from the raw TAP that it has written when it ends.
"use strict";
const fs = require("fs");
const path = require("path");
const { hooks, recorder } = require("./records.cjs");

function parse(text, folder) {
  // Since tap 18, the parser belongs to `@tapjs/core`.
  const core = path.join(path.dirname(folder), "@tapjs/core");
  const paths = fs.existsSync(core) ? [folder, fs.realpathSync(core)] : [folder];
  const loaded = require(require.resolve("tap-parser", { paths }));
  return (loaded.Parser || loaded).parse(text);
}

// The test points among some events. One that closes a subtest has that subtest's own as `inner`.
function pointsIn(events) {
  const points = [];
  let inner = null;
  for (const [kind, data] of events) {
    if (kind === "child") inner = pointsIn(data);
    if (kind === "assert") {
      points.push({ ...data, inner });
      inner = null;
    }
  }
  return points;
}

function isExcused(point) {
  return Boolean(point.skip || point.todo);
}

function isFailure(point) {
  return !point.ok && !isExcused(point);
}

function messageOf(point) {
  const { diff, stack, at } = point.diag || {};
  return [point.name, diff, at && `${at.fileName || at.file}:${at.lineNumber || at.line}`, stack].filter(Boolean).join("\n");
}

// A test's status is that of its own assertions.
function record(point, file, names, write) {
  const subtests = point.inner.filter((inner) => inner.inner);
  const assertions = point.inner.filter((inner) => !inner.inner);
  subtests.forEach((subtest) => record(subtest, file, [...names, subtest.name], write));

  const failures = assertions.filter(isFailure);
  const hasCrashed = isFailure(point) && !point.inner.some(isFailure);
  const counted = assertions.filter((assertion) => !isExcused(assertion));
  const result = { file, names, seconds: (point.time || 0) / 1000, group: !counted.length && subtests.length > 0 };
  if (hasCrashed) {
    write("result", { ...result, status: "failed", message: messageOf(point), group: !names.length });
  } else if (failures.length) {
    write("result", { ...result, status: "failed", message: failures.slice(0, 3).map(messageOf).join("\n") });
  } else {
    write("result", { ...result, status: isExcused(point) || (!counted.length && !result.group) ? "skipped" : "passed" });
  }
}

// `folder` is tap's own. Gives the file to which tap must write.
exports.watch = function watch(folder) {
  const output = path.join(hooks, `${process.pid}.tap`);
  const write = recorder("tap");
  process.on("exit", () => {
    if (!fs.existsSync(output)) return;
    const events = parse(fs.readFileSync(output, "utf8"), folder);
    const files = pointsIn(events);
    for (const file of files) record({ ...file, inner: file.inner || [] }, path.resolve(file.name), [], write);
    // Its last line. Since tap 18, the file may lack the plan.
    if (events.some(([kind, text]) => kind === "comment" && text.startsWith("# time="))) write("end");
  });
  return output;
};
