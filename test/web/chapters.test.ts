import { expect, test } from 'vitest';
import { layoutFaults } from '../support/layout.js';
import { accessibilityViolations, button, eventually, follow, laneOf, shows, usePage } from '../support/page';
import { INCIDENT_STEPS, LATER_STEPS } from '../support/steps';

const open = usePage();

async function expectStep(page, [scene, first, second]) {
  await page.locator(`.scene-${scene} .lane`).first().waitFor({ state: 'attached' });
  await shows(laneOf(page, 0), first);
  await shows(laneOf(page, 1), second);
}

// axe takes a second a step, so each walk has it look at the steps that draw something of their own.
test.each([
  [1366, 768, 'light', ['outcome', 'limit', 'admission', 'scale', 'late-hold', 'cache-guess']],
  [390, 844, 'dark', ['pages', 'placeholder', 'attention', 'tests', 'late-lands']],
])(
  'Next alone walks every chapter at %ix%i, %s, and it all fits',
  { tags: ['slow'] },
  async (width, height, colorScheme, audited) => {
    const page = await open('', { viewport: { width, height }, colorScheme });
    const walk = async (steps) => {
      for (const step of steps) {
        await expectStep(page, step);
        expect([step[0], await layoutFaults(page)]).toEqual([step[0], []]);
        if (audited.includes(step[0])) expect([step[0], await accessibilityViolations(page)]).toEqual([step[0], []]);
        await button(page, 'Next').click();
      }
    };
    await walk(INCIDENT_STEPS);
    await shows(page.locator('main'), '155 responses (not customers)');
    expect(await accessibilityViolations(page)).toEqual([]);
    await button(page, 'Would this have saved me?').click();
    await shows(page.getByRole('table'), 'Dedicated capacity');
    expect([await layoutFaults(page, false), await accessibilityViolations(page)]).toEqual([[], []]);
    await page.goBack();
    await page.getByLabel('Chapter').selectOption('2. The late write');
    await walk(LATER_STEPS);
    await shows(page.getByRole('heading', { level: 1 }), 'Would a real model do this?');
  },
);

test('an embedded stage is whole in 720x480, with nothing but its controls', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&embed=1', { viewport: { width: 720, height: 480 } });
  for (const step of [...INCIDENT_STEPS.slice(0, -1), ...LATER_STEPS]) {
    await follow(page, `#v=1&scene=${step[0]}&embed=1`);
    await expectStep(page, step);
    expect([step[0], await layoutFaults(page, true)]).toEqual([step[0], []]);
  }
  const visible = (selector) => page.locator(selector).filter({ visible: true }).count();
  expect([await visible('.lane'), await visible('.transport'), await visible('nav, h1')]).toEqual([2, 1, 0]);
});

test('on a phone both outcomes are on the first screen, and a tab opens the other lane', async () => {
  const page = await open('#v=1&scene=verdict', { viewport: { width: 390, height: 844 } });
  await eventually(() => page.locator('.lane-tabs button').allTextContents()).toEqual([
    'Before the fix200 leaked',
    'After the fix400 rejected',
  ]);
  await page.getByRole('button', { name: 'After the fix' }).click();
  const [reply, bar] = [
    await laneOf(page, 1).locator('.reply').boundingBox(),
    await page.locator('.turns').boundingBox(),
  ];
  expect(reply.y + reply.height).toBeLessThan(bar.y);
});

test('a harmed request is one click away, and a term opens the glossary', async () => {
  const page = await open('#v=1&scene=node-again');
  await shows(laneOf(page, 0).locator('.verdict'), 'Correct');
  await button(page, '1 leaked: long').click();
  await shows(laneOf(page, 0).locator('.verdict'), 'Leaked');
  await laneOf(page, 0).getByRole('button', { name: 'Page table' }).click();
  await shows(page.getByRole('dialog').getByRole('heading'), 'Page table');
});
