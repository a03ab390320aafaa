// Records each test of AVA, from the events that its own reporters get.
"use strict";
const { pathToFileURL } = require("url");
const { recorder } = require("./records.cjs");

const FILE_FAILURES = ["hook-failed", "uncaught-exception", "unhandled-rejection", "worker-failed"];

function messageOf(error = {}) {
  const details = [].concat(error.formattedDetails || error.values || []);
  const shown = details.map((detail) => `${detail.label}\n${detail.formatted}`);
  return [error.message, ...shown, error.stack].filter(Boolean).join("\n");
}

function listener(write) {
  const failedFiles = new Set();
  const failFile = (file, message) => {
    if (!failedFiles.has(file)) write("result", { file, names: [], status: "failed", message, group: true });
    failedFiles.add(file);
  };
  return (event) => {
    const place = { file: event.testFile, names: [event.title] };
    const seconds = (event.duration || 0) / 1000;
    if (event.type === "selected-test" && (event.skip || event.todo)) {
      write("result", { ...place, status: "skipped" });
    } else if (event.type === "selected-test") {
      write("plan", place);
    } else if (event.type === "test-passed") {
      write("result", { ...place, status: event.knownFailing ? "skipped" : "passed", seconds });
    } else if (event.type === "test-failed") {
      write("result", { ...place, status: "failed", message: messageOf(event.err), seconds });
    } else if (FILE_FAILURES.includes(event.type)) {
      failFile(event.testFile, messageOf(event.err));
    } else if (event.type === "timeout") {
      for (const [file, titles] of event.pendingTests || []) if (titles.size) failFile(file, "AVA's time ran out.");
    }
  };
}

// `folder` is AVA's own. A version that is laid out otherwise reports no single tests.
exports.watch = async function watch(folder) {
  const loaded = await import(pathToFileURL(`${folder}/lib/run-status.js`)).catch(() => null);
  if (!loaded) return;
  const { prototype } = loaded.default;
  const { emitStateChange } = prototype;
  const write = recorder("ava");
  const record = listener(write);
  prototype.emitStateChange = function (event) {
    record(event);
    return emitStateChange.call(this, event);
  };
  process.on("exit", () => write("end"));
};
