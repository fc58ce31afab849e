import './launch-checks.css';
import type { JSX } from 'preact';
import { waitMs } from '../../../../audit/report';
import { describeWait } from '../../../../text/verdicts';
import type { PartProps } from '../scene';

/** What a test of status and speed makes of this lane's reply, beside the question that it never asked. */
export function LaunchChecks({ picture: { request, progress } }: PartProps): JSX.Element {
  const served = request.status === 200;
  const checks: [string, boolean | null, string][] = [
    [
      'Tested: is the status 200?',
      served,
      `HTTP ${request.status}${served ? '' : '. A failed test would have shown that prefill is too small'}`,
    ],
    [
      'Tested: does a reply start soon?',
      served || null,
      served ? `In ${describeWait(waitMs(request) ?? 0)}, as the prompt was never read` : 'No reply',
    ],
    [
      'Not tested: is the answer right?',
      served ? request.verdict === 'correct' : null,
      served ? `It is ${request.verdict}` : 'No reply',
    ],
  ];
  return (
    <table class="launch-checks">
      <tbody>
        {checks.map(([question, passes, evidence]) => (
          <tr key={question}>
            <th scope="row">
              {question} <small>{progress.answered && evidence}</small>
            </th>
            <td>
              {progress.answered && passes !== null ? (
                <b class={passes ? 'good' : 'bad'}>{passes ? '✓ Yes' : '✗ No'}</b>
              ) : (
                '–'
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
