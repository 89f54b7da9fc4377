// Runs the heal in the folder given first with the other arguments, and keeps what V8 compiled on the way.
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder] = process.argv.splice(2, 1);
const { cacheFile, script } = await import(pathToFileURL(`${folder}/heal.js`));
process.on("exit", () => writeFileSync(cacheFile, script.createCachedData()));
