// Loaded into the released programs, so that what they store says nothing of the machine they ran on.
const files = require("node:fs/promises");
const os = require("node:os");

const { userInfo } = os;
const { readFile } = files;
os.hostname = () => "lab-mini";
os.userInfo = () => ({ ...userInfo(), username: "lab" });
// As in a container. An identity with no machine id may be used on any machine.
files.readFile = (path, ...rest) =>
  readFile(path === "/etc/machine-id" ? os.devNull : path, ...rest);
require("node:module").syncBuiltinESMExports();
