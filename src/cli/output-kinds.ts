// The kinds of file that commands write. A file is replaced only by an output of the kind that it begins like.

interface OutputKind {
  flag: string;
  name: string;
  /** Must match what every release wrote, and nothing that a person or another tool would write. */
  beginning: RegExp;
}

export const OUTPUT_KINDS = {
  junit: {
    flag: '--junit',
    name: 'a JUnit report from kvlab',
    beginning: /^<\?xml[^>]*>\s*<testsuites name="[^"]*"(?: (?:tests|failures|errors|skipped)="\d+"){3,4}\/?>/,
  },
  report: {
    flag: '--report',
    name: 'an HTML report from kvlab',
    beginning: /^<!doctype html>[\s\S]{0,200}<title>[^<]*: (?:simulation report|KV cache isolation check)<\/title>/,
  },
  fleet: {
    flag: '--save',
    name: 'a fleet from kvlab check --save',
    beginning: /^\{\s*"version": 1,\s*"title": "Your deployment",\s*"description": "Your fleet under /,
  },
  counterexample: {
    flag: '--save',
    name: 'a counterexample from kvlab explore --save',
    beginning: /^\{\s*(?:"\$schema": ".*",\s*)?"version": 1,\s*"title": "Counterexample: /,
  },
  csv: {
    flag: '--csv',
    name: 'a list of exposures from kvlab replay --csv',
    beginning: /^lane,response_line,response_id,/,
  },
} satisfies Record<string, OutputKind>;

/** Where to write each kind, if a flag asked for it. */
export type Outputs = { [Kind in keyof typeof OUTPUT_KINDS]?: string };

/** Enough for any beginning. */
export const BEGINNING_BYTES = 2 ** 16;
