const COUNTED = {
  roundTrips: ['GPUBuffer', 'mapAsync'],
  submits: ['GPUQueue', 'submit'],
  dispatches: ['GPUComputePassEncoder', 'dispatchWorkgroups'],
  bindGroups: ['GPUDevice', 'createBindGroup'],
};

/** Counts what `work` asks of WebGPU, at the browser's own interface. Every wait counts, even one beside another. */
export async function countingCalls(work) {
  const calls = { wordsRead: 0 };
  const restores = Object.entries(COUNTED).map(([name, [type, method]]) => {
    const { prototype } = globalThis[type];
    const original = prototype[method];
    calls[name] = 0;
    prototype[method] = function (...args) {
      calls[name]++;
      if (method === 'mapAsync') calls.wordsRead += args[2] / 4;
      return original.apply(this, args);
    };
    return () => Object.assign(prototype, { [method]: original });
  });
  try {
    return { result: await work(), calls };
  } finally {
    for (const restore of restores) restore();
  }
}
