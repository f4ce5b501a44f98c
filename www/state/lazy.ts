// Parts of the page that are downloaded the first time that they are needed.

import { failure } from "../engine/errors.js";

export class Lazy<Module> {
  /** Set once it has arrived. */
  loaded: Module | undefined;

  constructor(readonly fetch: () => Promise<Module>) {}

  async load(): Promise<Module> {
    this.loaded ??= await this.fetch().catch((error: unknown) => {
      throw failure("part_not_loaded", "", { reason: String(error) });
    });
    return this.loaded;
  }
}
