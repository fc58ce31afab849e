/** Every command's exit codes. */
export const EXIT = { ok: 0, finding: 1, badInput: 2, cannotTell: 3, internalError: 70 } as const;
