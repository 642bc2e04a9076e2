// Loads a file into Perfetto's real importer and runs SQL on it.
//
//   node perfetto.js ENGINE_FOLDER FILE SQL...
//
// Prints a JSON array with the rows of each query. The folder holds the web UI's engine_bundle.js
// and trace_processor.wasm. Needs node 18 or newer.
'use strict';
const fs = require('fs'), path = require('path'), vm = require('vm');

// Just enough protobuf for Perfetto's trace_processor.proto.
const varint = n => n < 128 ? [n] : [n & 127 | 128, ...varint(n >>> 7)];

function field(id, bytes) {
  return Buffer.concat([Buffer.from([...varint(id << 3 | 2), ...varint(bytes.length)]), bytes]);
}

function readVarint(reader) {
  for (let n = 0n, shift = 0n; ; shift += 7n) {
    const byte = reader.bytes[reader.at++];
    n |= BigInt(byte & 127) << shift;
    if (byte < 128) return n;
  }
}

// Every length-delimited field with this number.
function fields(bytes, wanted) {
  const found = [];
  for (const reader = {bytes, at: 0}; reader.at < bytes.length;) {
    const tag = Number(readVarint(reader)), type = tag & 7;
    if (type === 0) readVarint(reader);
    const size = type === 2 ? Number(readVarint(reader)) : {0: 0, 1: 8, 5: 4}[type];
    if (type === 2 && tag >> 3 === wanted) found.push(bytes.subarray(reader.at, reader.at + size));
    reader.at += size;
  }
  return found;
}

// Runs the UI's engine as if in a web worker. Returns a synchronous RPC function.
async function startEngine(folder) {
  Object.assign(globalThis, {
    self: globalThis, location: {href: ''}, importScripts() {}, WorkerGlobalScope: class {},
    XMLHttpRequest: class {
      open(_, name) { this.response = fs.readFileSync(path.join(folder, name)); }
      send() {}
    },
  });
  const source = fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8');
  // The bundle refuses to start where it can see node's `process`.
  vm.runInThisContext(`(process => {${source}\n})`)();
  await new Promise(setImmediate);
  const replies = [], port = {postMessage: bytes => replies.push(bytes)};
  self.onmessage({data: port});
  return (method, args, resultId) => {
    port.onmessage({data: field(1, Buffer.concat([Buffer.from([2 << 3, method]), ...args]))});
    const messages = fields(Buffer.concat(replies.splice(0)), 1);
    const results = messages.flatMap(message => fields(message, resultId));
    const errorId = resultId === 212 ? 1 : 2;
    const errors = [...messages.flatMap(message => fields(message, 5)),
                    ...results.flatMap(result => fields(result, errorId))];
    for (const error of errors) if (error.length) throw new Error(error.toString());
    return results;
  };
}

function rows(results) {
  const columns = fields(results[0], 1).length, cells = [];
  for (const batch of results.flatMap(result => fields(result, 3))) {
    const [types, ints, doubles, strings] = [1, 2, 3, 5].map(id => Buffer.concat(fields(batch, id)));
    const reader = {bytes: ints, at: 0}, texts = strings.toString().split('\0');
    let double = 0, text = 0;
    const read = [null, () => null, () => Number(BigInt.asIntN(64, readVarint(reader))),
                  () => doubles.readDoubleLE(8 * double++), () => texts[text++]];
    for (const type of types) cells.push(read[type]());
  }
  return Array.from({length: cells.length / columns},
                    (_, row) => cells.slice(row * columns, (row + 1) * columns));
}

async function main([folder, file, ...queries]) {
  const APPEND = 1, FINALIZE = 2, QUERY = 3;
  const rpc = await startEngine(folder), input = fs.openSync(file), chunk = Buffer.alloc(16 << 20);
  for (let size; (size = fs.readSync(input, chunk));)
    rpc(APPEND, [field(101, chunk.subarray(0, size))], 201);
  rpc(FINALIZE, [], 212);
  const answer = sql => rows(rpc(QUERY, [field(103, field(1, Buffer.from(sql)))], 203));
  console.log(JSON.stringify(queries.map(answer)));
}

main(process.argv.slice(2)).catch(error => {
  console.error(error.message);
  process.exitCode = 1;
});
