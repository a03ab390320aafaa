// Writing results one by one, so that a crash loses none. `runners/records.py` reads them.
"use strict";
const fs = require("fs");
const path = require("path");
const { inspect } = require("util");

const LONGEST_MESSAGE = 12000;
const hooks = path.dirname(__dirname);
// Taken now: a test may replace these.
const { openSync, writeSync } = fs;
const { stringify } = JSON;

// A new file for a runner's results.
function reportPath(kind) {
  return path.join(hooks, "results", `${process.pid}-${Math.random().toString(36).slice(2)}.${kind}`);
}

// Begins the records of a runner, and gives the function that adds one.
function recorder(runner) {
  const file = openSync(reportPath("records"), "a");
  const write = (event, fields) => {
    const record = Object.assign({ event }, fields);
    record.message = String(record.message || "").slice(0, LONGEST_MESSAGE);
    writeSync(file, `${stringify(record)}\n`);
  };
  write("start", { runner });
  return write;
}

// A test may throw anything, also an object that cannot become a string.
function textOf(error) {
  if (!error) return "";
  const texts = [error.stack, error.message, error];
  return texts.find((text) => text && typeof text === "string") || inspect(error);
}

function treeRoot() {
  return fs.readFileSync(path.join(hooks, "root"), "utf8").replace(/\n$/, "");
}

// The selected tests as [file, ...names], or null if all are to run.
function selection() {
  const file = path.join(hooks, "selection.json");
  if (!fs.existsSync(file)) return null;
  const root = treeRoot();
  return JSON.parse(fs.readFileSync(file, "utf8")).map(([name, ...names]) => [path.join(root, name), ...names]);
}

// The files of this tree that hold a runner's selected tests. None if all are to run.
function selectedFiles(runner) {
  const file = path.join(hooks, `selection.${runner}`);
  if (!fs.existsSync(file)) return [];
  const root = treeRoot();
  const names = JSON.parse(fs.readFileSync(file, "utf8"));
  return names.map((name) => path.relative(".", path.join(root, name))).filter((name) => fs.existsSync(name));
}

module.exports = { hooks, recorder, reportPath, selectedFiles, selection, textOf };
