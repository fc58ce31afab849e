import { availableParallelism } from 'node:os';
import { playwright } from '@vitest/browser-playwright';
import { defineConfig, type TestUserConfig, type UserWorkspaceConfig } from 'vitest/config';
import { findBrowser, WEBGPU_FLAGS } from './test/support/browser.js';
import { webAssembly } from './wasm/plugin.js';

const GPU_TESTS = 'test/**/*.gpu.test.ts';
const inEveryProject: TestUserConfig = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  tags: [
    {
      name: 'slow',
      description: 'Real weights, true scale or a long walk. Run by `npm run test:slow`.',
      timeout: 400_000,
    },
  ],
};
const MOCKING_TESTS = 'test/tools/explore/properties.test.ts';

const inNode = (test: TestUserConfig): UserWorkspaceConfig => ({
  publicDir: false,
  plugins: [webAssembly()],
  // Output is coloured on a terminal, and wherever `CI` is set. Tests must read the same text everywhere.
  // Test files already share out the cores, so a model takes one unless its test asks for more.
  test: {
    env: { NO_COLOR: '1', KVLAB_THREADS: '1' },
    setupFiles: 'test/support/each-file.ts',
    ...inEveryProject,
    ...test,
  },
});

export default defineConfig({
  test: {
    // The default leaves a core idle, which on two cores is half the machine.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      // Loading the engine anew for each file would add a minute.
      inNode({ name: 'node', include: ['test/**/*.test.ts'], exclude: [GPU_TESTS, MOCKING_TESTS], isolate: false }),
      inNode({ name: 'mocks', include: [MOCKING_TESTS] }),
      {
        // Found by a scan at start-up, so that the browser does not reload in the middle of a test.
        optimizeDeps: { entries: [GPU_TESTS] },
        publicDir: false,
        plugins: [webAssembly()],
        test: {
          name: 'gpu',
          include: [GPU_TESTS],
          ...inEveryProject,
          browser: {
            enabled: true,
            headless: true,
            screenshotFailures: false,
            provider: playwright({ launchOptions: { executablePath: findBrowser(), args: WEBGPU_FLAGS } }),
            instances: [{ browser: 'chromium' }],
          },
        },
      },
    ],
  },
});
