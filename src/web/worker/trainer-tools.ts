// A learners' edition leaves this file out. See vite.one-file.ts.
export { classResults } from '../../tools/workshop/results';
export { answerKey, startingLogs } from '../../tools/workshop/solve';
