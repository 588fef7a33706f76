/** Where flows are read from: a disk, or the files that a browser was handed. */
export interface FileSystem {
  /** The rules by which it spells paths. */
  path: {
    sep: string;
    basename(path: string): string;
    dirname(path: string): string;
    isAbsolute(path: string): boolean;
    join(...paths: string[]): string;
    relative(from: string, to: string): string;
    resolve(...paths: string[]): string;
  };
  exists(path: string): boolean;
  /** These three throw an error with Node's `code`, such as `ENOENT`. */
  stat(path: string): Promise<{ size: number; isFile(): boolean; isDirectory(): boolean }>;
  read(path: string): Promise<Uint8Array>;
  list(folder: string): Promise<{ name: string; isDirectory(): boolean }[]>;
}
