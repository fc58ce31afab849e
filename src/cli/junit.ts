import XmlBuilder from 'fast-xml-builder';
import { printable } from '../base/printable';

interface TestCase {
  /** The same whatever the outcome, as dashboards follow a case by its name. */
  name: string;
  /** Why it failed, if it did. */
  failure: string | null;
  /** Why it could not tell, if it could not. */
  error?: string;
  /** Why it was not run, if it was not. */
  skipped?: string;
  output: string;
}

export interface TestSuite {
  name: string;
  className: string;
  properties: Record<string, string>;
  cases: TestCase[];
}

const builder = new XmlBuilder({
  format: true,
  ignoreAttributes: false,
  attributeNamePrefix: '$',
  suppressEmptyNode: true,
  suppressBooleanAttributes: false,
  attributeValueProcessor: (_, value) => printable(String(value)),
  tagValueProcessor: (_, value) => String(value).split('\n').map(printable).join('\n'),
});

function totals(cases: TestCase[]) {
  return {
    $tests: cases.length,
    $failures: cases.filter((test) => test.failure !== null).length,
    $errors: cases.filter((test) => test.error).length,
  };
}

export function formatJunit(name: string, suites: TestSuite[]): string {
  return builder.build({
    '?xml': { $version: '1.0', $encoding: 'UTF-8' },
    testsuites: {
      $name: name,
      ...totals(suites.flatMap((suite) => suite.cases)),
      testsuite: suites.map((suite) => ({
        $name: suite.name,
        ...totals(suite.cases),
        properties: { property: Object.entries(suite.properties).map(([$name, $value]) => ({ $name, $value })) },
        testcase: suite.cases.map(({ name, failure, error, skipped, output }) => ({
          $classname: suite.className,
          $name: name,
          // Some dashboards show only the text of a failure, and others only its message.
          failure: failure === null ? undefined : { $message: failure, '#text': output },
          error: error ? { $message: error, '#text': output } : undefined,
          skipped: skipped ? { $message: skipped } : undefined,
          'system-out': output,
        })),
      })),
    },
  });
}
