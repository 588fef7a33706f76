#!/usr/bin/env node
// Stands in for whichever tool it is linked as. It reports its call to the test, and does as told.
const { connect } = require("node:net");
const path = require("node:path");
const { createInterface } = require("node:readline");

const test = connect(process.env.STAND_IN_SOCKET);
const words = [path.basename(process.argv[1]), ...process.argv.slice(2)];
test.write(`${JSON.stringify({ words, env: process.env })}\n`);
test.on("close", () => process.exit(99));
createInterface(test).on("line", (line) => {
  const { stdout, stderr, exit, ignoreTerm } = JSON.parse(line);
  if (ignoreTerm) process.on("SIGTERM", () => {});
  if (stdout) process.stdout.write(`${stdout}\n`);
  if (stderr) process.stderr.write(`${stderr}\n`);
  if (exit !== undefined) process.exit(exit);
});
