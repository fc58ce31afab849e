export { matrixRow, runControls, wholeMatrix } from '../../tools/matrix/matrix';
export { judge } from '../../tools/workshop/judge';
export { checkPackFile, openWorkshop } from '../../tools/workshop/pack';
export { readProgress } from '../../tools/workshop/progress';
