// Runs the WebAssembly build of Perfetto's trace processor from the folder of its UI, outside a browser.
// Standard input has the requests of its RPC protocol, and standard output gets the replies.
"use strict";

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));

// It takes itself for a web worker, and fetches its code.
Object.assign(globalThis, {
	self: globalThis,
	location: { href: "" },
	importScripts() {},
	fetch: undefined,
	XMLHttpRequest: class {
		open(method, name) { this.response = new Uint8Array(read(name)).buffer; }
		send() {}
	},
});
console.log = console.error;
vm.runInThisContext(read("engine_bundle.js").toString());

// Once nothing is left to do, it has started.
process.once("beforeExit", () => {
	const port = { postMessage: (reply) => process.stdout.write(reply) };

	self.onmessage({ data: port });
	port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) });
});
