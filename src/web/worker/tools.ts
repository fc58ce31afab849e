export { matrixRow, wholeMatrix } from '../../tools/matrix/matrix';
export { runControls } from '../../tools/matrix/run-controls';
export { judge } from '../../tools/workshop/judge';
export { openWorkshop, readProgress } from '../../tools/workshop/pack';
export { solve } from '../../tools/workshop/solve';
