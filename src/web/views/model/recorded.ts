import stored from './recording.json?raw';
import { fromStored } from './stored-recording';

/** The run of `real-leak` that `npm run record` wrote. */
export const RECORDED = fromStored(stored);
