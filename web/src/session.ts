// One open file: its text, its history, and keeping it in step with the disk.
import { type Contents, read } from "./document.ts";
import { decode, type Encoding, encode } from "./encoding.ts";

const maxBytes = 8 << 20;
const maxUndo = 100;

export class Session {
  text = "";
  /** Missing while the file cannot be read; then nothing can be edited or saved. */
  contents?: Contents;
  unreadable = "";
  /** Why the last save did not happen. */
  failure = "";
  /** The disk has changes that a save would destroy. */
  conflict = false;
  saving = false;
  past: string[] = [];
  future: string[] = [];

  #encoding: Encoding = "utf-8";
  #saved = "";
  #onDisk = new Uint8Array();
  #queue: Promise<unknown> = Promise.resolve();
  readonly name: string;
  readonly handle?: FileSystemFileHandle;
  onChange = () => {};

  constructor(name: string, handle?: FileSystemFileHandle) {
    this.name = name;
    this.handle = handle;
  }

  get unsaved() {
    return this.text !== this.#saved;
  }

  get bytes() {
    return encode(this.text, this.#encoding);
  }

  /** Takes a file's content as the truth. History goes, since undoing would overwrite it. */
  async load(file: Blob) {
    this.#onDisk = await bytesOf(file);
    [this.past, this.future, this.failure, this.conflict, this.contents] = [[], [], "", false, undefined];
    try {
      if (file.size > maxBytes) throw new Error("It is over the limit of 8 MB.");
      ({ text: this.text, encoding: this.#encoding } = decode(this.#onDisk));
      if (this.text.includes("\0")) throw new TypeError();
      this.contents = read(this.text);
    } catch (error) {
      this.unreadable =
        error instanceof TypeError ? "The text is not UTF-8. Save it as UTF-8." : (error as Error).message;
    }
    this.#saved = this.text;
    this.onChange();
  }

  /** Steps run one at a time, so that no read of the disk falls inside a save. */
  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(step);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #changedOnDisk(): Promise<File | undefined> {
    const file = await this.handle?.getFile();
    const bytes = file ? await bytesOf(file) : this.#onDisk;
    return bytes.length === this.#onDisk.length && bytes.every((byte, i) => byte === this.#onDisk[i])
      ? undefined
      : file;
  }

  async #takeInOutsideChanges() {
    const file = await this.#changedOnDisk().catch(() => undefined); // a save will report it
    if (file && !this.unsaved) await this.load(file);
  }

  refresh = () => this.#inTurn(() => this.#takeInOutsideChanges());

  discardAndReload = () => this.#inTurn(async () => this.handle && this.load(await this.handle.getFile()));

  /** Applies an edit to the file as it is now, so that other programs' changes are kept too. */
  edit = (change: (text: string) => string) =>
    this.#inTurn(async () => {
      await this.#takeInOutsideChanges();
      if (!this.contents) throw new Error("The file cannot be read now, so nothing was changed.");
      const before = this.text;
      const after = change(before);
      if (after === before) return;
      this.contents = read(after); // throws sooner than save what would not open
      [this.past, this.future] = [[...this.past.slice(-maxUndo), before], []];
      await this.#become(after);
    });

  undo = () => this.#travel("past", "future");
  redo = () => this.#travel("future", "past");

  #travel(from: "past" | "future", to: "past" | "future") {
    return this.#inTurn(async () => {
      await this.#takeInOutsideChanges();
      const text = this[from].pop();
      if (text === undefined) return;
      this[to].push(this.text);
      this.contents = read(text);
      await this.#become(text);
    });
  }

  save = () => this.#inTurn(() => this.#become(this.text));

  async #become(text: string) {
    this.text = text;
    this.saving = this.handle !== undefined;
    this.onChange();
    if (!this.handle) return;
    try {
      this.conflict = (await this.#changedOnDisk()) !== undefined;
      if (!this.conflict) {
        // The browser writes to a temporary file, and swaps it in on close.
        const writer = await this.handle.createWritable();
        const { bytes } = this;
        await writer.write(bytes);
        await writer.close();
        [this.#onDisk, this.#saved] = [bytes, text];
      }
      this.failure = "";
    } catch (error) {
      this.failure = (error as Error).message;
    }
    this.saving = false;
    this.onChange();
  }

  /** Without a handle, a download is the save. */
  downloaded() {
    if (!this.handle) this.#saved = this.text;
    this.onChange();
  }
}

async function bytesOf(file: Blob) {
  return new Uint8Array(await file.slice(0, maxBytes + 1).arrayBuffer());
}
