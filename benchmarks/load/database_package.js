// Prints the name of the npm package with promptfoo's database binary for this platform.
const { version } = require("../../.peers/node_modules/libsql/package.json");
const library = { linux: "-gnu", win32: "-msvc" }[process.platform] ?? "";
console.log(`@libsql/${process.platform}-${process.arch}${library}@${version}`);
