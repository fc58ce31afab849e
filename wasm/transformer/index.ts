// The transformer's CPU kernels, in AssemblyScript. The build compiles them to WebAssembly with SIMD, with and without threads.
// Every value of type `usize` is an address or a distance in bytes. Nothing here allocates.
// Each sum runs in one fixed order, so a token's numbers do not depend on its batch, its chunk, the threads or the machine.

export { describeAttention } from './attention';
export { describeMatmul } from './matmul';
export { rmsnorm } from './rmsnorm';
export { help, runAttention, runMatmul, setScratch, stop } from './threads';
