import { expect, test } from 'vitest';
import { runControls } from '../../../src/tools/matrix/matrix';

const findings = await runControls();

test('only dedicated capacity saves a customer, and only one marker test finds the bug', () => {
  expect(findings.map(({ saved }) => saved)).toEqual(['partly', 'yes', 'no', 'no', 'no', 'no', 'partly', 'no']);
  expect(findings[0].evidence).toContain('Production key: [KEY_1]');
  expect(findings[0].evidence).not.toContain('sk-demo');
});

test('a scan of replies flags the key, but only for the tenant that received it', () => {
  expect(findings.find(({ control }) => control.startsWith('Scan')).evidence).toBe(
    'My scan flagged 0 strings. Only the recipient’s could: law-firm’s flagged “sk-demo-Q7f2xLm9”.',
  );
});
