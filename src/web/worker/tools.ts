export { matrixRow, wholeMatrix } from '../../tools/matrix/matrix';
export { runControls } from '../../tools/matrix/run-controls';
export { judge } from '../../tools/workshop/judge';
export { checkPackFile, openWorkshop } from '../../tools/workshop/pack';
export { readProgress } from '../../tools/workshop/progress';
export * from './trainer-tools';
