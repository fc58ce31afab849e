export const MAX_REQUESTS = 6;
export const MAX_POOL_PAGES = 256;

/** A tab has less memory than the command. */
export const MAX_STATES_IN_PAGE = 400_000;
