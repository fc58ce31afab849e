// The learners' edition is built without this file. See vite.config.ts.
export { classResults } from '../../tools/workshop/results';
export { answerKey, startingLogs } from '../../tools/workshop/solve';
