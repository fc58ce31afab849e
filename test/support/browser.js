import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { chromium } from 'playwright';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  ...['PROGRAMFILES', 'PROGRAMFILES(X86)', 'LOCALAPPDATA'].map((root) =>
    join(process.env[root] ?? '', 'Google/Chrome/Application/chrome.exe'),
  ),
];

/** This list replaces Playwright's own. */
const FEATURES_OFF = [
  // Even headless, each window draws its address bar's pop-ups, which costs as much as loading our page.
  ['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup'],
  // These call out, or look round the network.
  ['AimEnabled', 'MediaRouter', 'NetworkTimeServiceQuerying', 'OptimizationHints', 'PreconnectToSearch'],
  // Playwright cannot follow a page with these on.
  ['AvoidUnnecessaryBeforeUnloadCheckSync', 'DestroyProfileOnBrowserClose', 'HttpsUpgrades', 'PaintHolding'],
  ['AvoidCorsURLLoaderRestartOnRedirect', 'SuppressFullscreenFromUnfocusedView', 'ThirdPartyStoragePartitioning'],
].flat();

export const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  `--disable-features=${FEATURES_OFF}`,
];
/** Lets a machine with no GPU run WGSL on SwiftShader. */
export const WEBGPU_FLAGS = [...QUIET_FLAGS, '--enable-unsafe-webgpu'];

const onPath = (names) =>
  (process.env.PATH ?? '').split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));

export const findFirefox = () => onPath(['firefox-esr', 'firefox']).find(existsSync);

export function findBrowser() {
  const chosen = process.env.KVLAB_BROWSER;
  if (chosen && !existsSync(chosen)) throw new Error(`KVLAB_BROWSER names ${chosen}, which does not exist.`);
  return chosen || [...onPath(NAMES), ...USUAL_PLACES, chromium.executablePath()].find(existsSync);
}

export function findOrInstallBrowser() {
  const run = (command) => spawnSync(command, { shell: true, stdio: ['inherit', process.stderr, 'inherit'] });
  if (!findBrowser() && process.getuid?.() === 0 && existsSync('/etc/debian_version')) {
    run('apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium');
  }
  if (!findBrowser()) run('npx playwright install chromium --no-shell');
  const browser = findBrowser();
  if (browser) return browser;
  throw new Error('The tests need Chrome or Chromium, and could not get one. Install one, or set KVLAB_BROWSER to it.');
}

/** Points Dawn at the software Vulkan driver that ships with the browser on Linux and Windows. */
export function dawnEnvironment() {
  const folders = [dirname(realpathSync(findBrowser())), '/usr/lib/chromium', '/usr/lib64/chromium-browser'];
  const folder = folders.find((candidate) => existsSync(join(candidate, 'vk_swiftshader_icd.json')));
  return folder ? { VK_DRIVER_FILES: join(folder, 'vk_swiftshader_icd.json'), LD_LIBRARY_PATH: folder } : {};
}
