// Compiles the WGSL on standard input with Tint, and prints each error and warning with its line.
// The exit status is 1 if there was any.

import { readFileSync } from "node:fs";
import { create } from "webgpu";

const code = readFileSync(0, "utf8");
// Dawn's null backend has the whole of Tint's validation, and needs no driver.
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();

device.pushErrorScope("validation");
const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
const refusal = await device.popErrorScope();

const lines = code.split("\n");
for (const { type, message, lineNum } of messages) {
  console.log(`${type}: ${message}\n    ${lines[lineNum - 1]?.trim() ?? ""}`);
}
if (refusal && messages.length === 0) {
  console.log(refusal.message);
}
process.exitCode = refusal || messages.length > 0 ? 1 : 0;
device.destroy();
