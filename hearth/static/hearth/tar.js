// A dropped folder as one tar file. The parts are references to the files, so nothing is read into memory.

const BLOCK = 512;
const encoder = new TextEncoder();

function member(/** @type {string} */ name, /** @type {Blob} */ content, /** @type {string} */ type) {
  const header = new Uint8Array(BLOCK);
  const write = (text, offset) => header.set(encoder.encode(text), offset);
  write(name, 0);
  write("0000644", 100);
  write(content.size.toString(8).padStart(11, "0"), 124);
  write(`        ${type}`, 148); // the checksum counts its own field as spaces
  write("ustar  ", 257);
  write(`${header.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0")}\0`, 148);
  return [header, content, new Uint8Array((BLOCK - (content.size % BLOCK)) % BLOCK)];
}

/** @param {FileSystemDirectoryEntry} folder @returns {AsyncGenerator<[string, File]>} */
async function* filesIn(folder) {
  const reader = folder.createReader();
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    for (const entry of batch) {
      if (entry.isFile) yield [entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))];
      else if (entry.name !== ".git") yield* filesIn(entry);
    }
  }
}

export async function tarOfFolder(/** @type {FileSystemDirectoryEntry} */ folder) {
  const parts = [];
  // A header has room for 100 bytes of name, so each file's path goes before it as a GNU long name.
  for await (const [path, file] of filesIn(folder)) {
    parts.push(...member("././@LongLink", new Blob([`${path}\0`]), "L"), ...member("file", file, "0"));
  }
  return new File([...parts, new Uint8Array(2 * BLOCK)], `${folder.name}.tar`);
}
