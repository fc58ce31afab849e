import type { JSX } from 'preact';
import { count } from '../../../base/format';
import type { Playback } from '../../stage/playback/playback';

/** What an operator's log would have, and nothing that only the audit knows. */
export function RequestLog({ playback }: { playback: Playback }): JSX.Element {
  return (
    <table class="request-log">
      <caption>Request log</caption>
      <thead>
        <tr>
          {['Time', 'Request', 'Tenant', 'Prompt tokens', 'Status'].map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {playback.lanes[0]?.result.requests.map(({ id, tenant, arrivedMs, promptTokens, status }) => (
          <tr key={id}>
            <td>{count(arrivedMs ?? 0)} ms</td>
            <th scope="row">{id}</th>
            <td>{tenant}</td>
            <td>{count(promptTokens)}</td>
            <td>{status}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
