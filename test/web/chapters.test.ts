import { expect, test } from 'vitest';
import { layoutFaults } from '../support/layout.js';
import { accessibilityViolations, button, eventually, follow, laneOf, shows, usePage } from '../support/page';
import { INCIDENT_STEPS, LATER_STEPS, lanesIn } from '../support/steps';

const open = usePage();

async function expectStep(page, [scene, ...words]) {
  await eventually(() => page.locator(lanesIn(scene)).allTextContents()).toEqual(
    words.map((each) => expect.stringContaining(each)),
  );
}

// axe takes a second a step, so each walk has it look at the steps that draw something of their own.
test.each([
  [1366, 650, 'light', ['notes', 'pages', 'wire', 'limit', 'fix', 'outcome', 'scale', 'late-hold', 'cache-guess']],
  [390, 844, 'dark', ['freed', 'handoff', 'placeholder', 'admission', 'attention', 'tests', 'scale', 'late-lands']],
])(
  'Next alone walks every chapter at %ix%i, %s, and it all fits',
  { tags: ['slow'] },
  async (width, height, colorScheme, audited) => {
    const page = await open('', { viewport: { width, height }, colorScheme });
    const walk = async (steps) => {
      for (const step of steps) {
        await expectStep(page, step);
        await eventually(async () => [step[0], await layoutFaults(page)]).toEqual([step[0], []]);
        if (audited.includes(step[0])) expect([step[0], await accessibilityViolations(page)]).toEqual([step[0], []]);
        await button(page, 'Next').click();
      }
    };
    await button(page, 'Start from zero').click();
    await walk(INCIDENT_STEPS);
    await shows(page.locator('main'), '155 responses (not customers)');
    expect(await accessibilityViolations(page)).toEqual([]);
    await button(page, 'Next').click();
    await walk(LATER_STEPS);
    await shows(page.getByRole('heading', { level: 1 }), 'Would a real model do this?');
  },
);

test('an embedded picture is whole in 720x480, with nothing but its controls', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&embed=1', { viewport: { width: 720, height: 480 } });
  for (const step of [...INCIDENT_STEPS.slice(0, -1), ...LATER_STEPS]) {
    await follow(page, `#v=1&scene=${step[0]}&embed=1`);
    await expectStep(page, step);
    await eventually(async () => [step[0], await layoutFaults(page, true)]).toEqual([step[0], []]);
  }
  const visible = (selector) => page.locator(selector).filter({ visible: true }).count();
  expect([await visible('.lane'), await visible('.transport'), await visible('nav, h1')]).toEqual([2, 1, 0]);
});

test('on a phone a tab opens the other lane, and nothing lies under the bar', async () => {
  const page = await open('#v=1&scene=outcome', { viewport: { width: 390, height: 844 } });
  await eventually(() => page.locator('.lane-tabs button').allTextContents()).toEqual([
    'Before the fix200 leaked',
    'After the fix400 rejected',
  ]);
  await page.getByRole('button', { name: 'After the fix' }).click();
  await laneOf(page, 1).locator('.reply').waitFor();
  const [step, bar] = [await page.locator('.step').boundingBox(), await page.locator('.turns').boundingBox()];
  expect([step.y + step.height, bar.y + bar.height]).toEqual([bar.y, 844]);
});

test('a harmed request is one click away, and a term opens the glossary', async () => {
  const page = await open('#v=1&scene=node-again');
  await shows(laneOf(page, 0).locator('.verdict'), 'Correct');
  await button(page, '1 leaked: long').click();
  await shows(laneOf(page, 0).locator('.verdict'), 'Leaked');
  await laneOf(page, 0).getByRole('button', { name: 'Page table' }).click();
  await shows(page.getByRole('dialog').getByRole('heading'), 'Page table');
});
