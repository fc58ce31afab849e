// Tables of what an operator or a client would have, and of nothing that only the audit knows.
import './request-log.css';
import type { JSX } from 'preact';
import { waitMs } from '../../../audit/report';
import type { RequestResult } from '../../../audit/results';
import { count } from '../../../base/format';

/** The tenant that a challenge file gives the learner's own requests. */
const LEARNER = 'you';

interface LogProps {
  requests: readonly RequestResult[];
}

type Columns = Record<string, (request: RequestResult) => string | number | null>;

function Log({ caption, columns, requests }: LogProps & { caption: string; columns: Columns }): JSX.Element {
  return (
    <table class="request-log">
      <caption>{caption}</caption>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {requests.map((request) => (
          <tr key={request.id}>
            {Object.entries(columns).map(([name, cell]) =>
              name === 'Request' ? (
                <th key={name} scope="row">
                  {cell(request)}
                </th>
              ) : (
                <td key={name} class={name === 'Reply' ? 'words' : undefined}>
                  {cell(request)}
                </td>
              ),
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const SIZE_AND_STATUS: Columns = {
  'Prompt tokens': ({ promptTokens }) => count(promptTokens),
  Status: ({ status }) => status,
};

export function RequestLog({ requests }: LogProps): JSX.Element {
  const columns: Columns = {
    Time: ({ arrivedMs }) => `${count(arrivedMs ?? 0)} ms`,
    Request: ({ id }) => id,
    Tenant: ({ tenant }) => tenant,
    ...SIZE_AND_STATUS,
  };
  return <Log caption="Request log" columns={columns} requests={requests} />;
}

export function OwnReplies({ requests }: LogProps): JSX.Element {
  const columns: Columns = {
    Request: ({ id }) => id,
    ...SIZE_AND_STATUS,
    'First token': (request) => waitMs(request)?.toFixed(1).concat(' ms') ?? 'none',
    Reply: ({ pieces }) => pieces.join(''),
  };
  return (
    <Log caption="What you get back" columns={columns} requests={requests.filter(({ tenant }) => tenant === LEARNER)} />
  );
}
