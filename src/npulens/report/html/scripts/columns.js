// Reads what timeline.py packs: a line of JSON, and then each column as planes of bytes.

async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function readColumn(planes, { count, minimum, width }) {
  const values = new Int32Array(count).fill(minimum);
  for (let place = 0; place < width; place++) {
    const plane = planes.subarray(place * count);
    for (let row = 0; row < count; row++) values[row] += plane[row] << (8 * place);
  }
  return values;
}

function accumulate(steps) {
  for (let row = 1; row < steps.length; row++) steps[row] += steps[row - 1];
  return steps;
}

async function unpack(base64) {
  const bytes = await inflate(base64);
  let offset = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
  const columns = {};
  for (const column of header.columns) {
    const values = readColumn(bytes.subarray(offset), column);
    columns[column.name.replace(/Step$/, "")] = column.name.endsWith("Step") ? accumulate(values) : values;
    offset += column.count * column.width;
  }
  return { header, columns };
}
