/** Token ids. Two bytes each will do for the copy model, whose prompts run to millions. */
export type Prompt = Uint16Array | Uint32Array;

/** Tokens in a row of one prompt. */
export interface Stretch {
  position: number;
  count: number;
}

/** What SGLang puts in place of a rejected prompt, whatever the model. */
export const PLACEHOLDER_TOKEN = 0;

/** What a request can carry beside its tokens. Each goes into its cache keys. */
export interface Extras {
  adapter?: string;
  cacheSalt?: string;
  image?: { id: string; tokens: number };
}
