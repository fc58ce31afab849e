import { availableParallelism } from 'node:os';
import { playwright } from '@vitest/browser-playwright';
import { defineConfig } from 'vitest/config';
import { findBrowser, WEBGPU_FLAGS } from './test/support/browser.js';
import { assemblyScript } from './wasm/plugin.js';

const GPU_TESTS = 'test/**/*.gpu.test.ts';
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // The default leaves a core idle, which on two cores is half the machine.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      {
        publicDir: false,
        plugins: [assemblyScript()],
        // Output is coloured on a terminal, and wherever `CI` is set. Tests must read the same text everywhere.
        test: {
          name: 'node',
          include: ['test/**/*.test.ts'],
          exclude: [GPU_TESTS],
          env: { NO_COLOR: '1' },
          ...timeouts,
        },
      },
      {
        // Found by a scan at start-up, so that the browser does not reload in the middle of a test.
        optimizeDeps: { entries: [GPU_TESTS] },
        publicDir: false,
        plugins: [assemblyScript()],
        test: {
          name: 'gpu',
          include: [GPU_TESTS],
          ...timeouts,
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
