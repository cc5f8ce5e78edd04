// Load a trace into Perfetto's importer, and print the answer to a query that gives one text.
// Usage: node perfetto.js FOLDER_OF_ENGINE_BUNDLE TRACE SQL
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [folder, trace, sql] = process.argv.slice(2);
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];

// Just enough of Protocol Buffers for the engine's requests.
const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
const number = (tag, n) => Buffer.from([...varint(tag * 8), ...varint(n)]);
const bytes = (tag, data) => Buffer.concat([Buffer.from([...varint(tag * 8 + 2), ...varint(data.length)]), data]);

// The bundle expects to be a web worker.
let markReady;
const ready = new Promise((resolve) => (markReady = resolve));
const worker = { console, URL, TextDecoder, TextEncoder, performance, setTimeout, crypto, Uint8Array };
Object.assign(worker, {
  self: worker,
  WorkerGlobalScope: class {},
  location: { href: "http://localhost/" },
  XMLHttpRequest: class {
    open(_method, url) {
      this.response = fs.readFileSync(path.join(folder, path.basename(url)));
    }
    send() {
      setTimeout(markReady);
    }
  },
});
vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);

ready.then(() => {
  const replies = [];
  const port = { postMessage: (reply) => replies.push(Buffer.from(reply)) };
  worker.onmessage({ data: port });
  let sequence = 0;
  const request = (method, ...fields) =>
    port.onmessage({ data: bytes(1, Buffer.concat([number(1, sequence++), number(2, method), ...fields])) });
  request(APPEND, bytes(101, fs.readFileSync(trace)));
  request(FINALIZE);
  request(QUERY, bytes(103, bytes(1, Buffer.from(`select char(60, 60) || (${sql}) || char(62, 62) as answer`))));
  const text = Buffer.concat(replies).toString();
  const answer = text.match(/<<(.*)>>/s);
  if (!answer) throw new Error(text);
  console.log(answer[1]);
});
