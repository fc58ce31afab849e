import { escapeCharacter } from './terminal';

interface TestCase {
  name: string;
  /** Why it failed, if it did. */
  failure: string | null;
  /** Why it could not tell, if it could not. */
  error?: string;
  output: string;
}

export interface TestSuite {
  name: string;
  properties: Record<string, string>;
  cases: TestCase[];
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\n': '&#10;' };

/** XML 1.0 cannot hold most control characters even as entities, so those are spelled out. */
function xml(text: string): string {
  return text.replace(
    /[&<>"\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu,
    (character) => ENTITIES[character] ?? escapeCharacter(character),
  );
}

function totals(cases: TestCase[]): string {
  return `tests="${cases.length}" failures="${cases.filter((test) => test.failure !== null).length}" errors="${cases.filter((test) => test.error).length}"`;
}

export function formatJunit(name: string, suites: TestSuite[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${xml(name)}" ${totals(suites.flatMap((suite) => suite.cases))}>`,
    ...suites.flatMap((suite) => [
      `  <testsuite name="${xml(suite.name)}" ${totals(suite.cases)}>`,
      '    <properties>',
      ...Object.entries(suite.properties).map(
        ([key, value]) => `      <property name="${key}" value="${xml(value)}"/>`,
      ),
      '    </properties>',
      ...suite.cases.flatMap((test) => [
        `    <testcase classname="${xml(suite.name)}" name="${xml(test.name)}">`,
        ...(test.failure === null ? [] : [`      <failure message="${xml(test.failure)}"/>`]),
        ...(test.error ? [`      <error message="${xml(test.error)}"/>`] : []),
        `      <system-out>${xml(test.output)}</system-out>`,
        '    </testcase>',
      ]),
      '  </testsuite>',
    ]),
    '</testsuites>',
    '',
  ].join('\n');
}
