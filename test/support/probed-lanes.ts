// Failures for the probe to find, each served beside its fix.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const SMALL = { contextTokens: 192, pageTokens: 8, prefillPoolTokens: 128, decodePoolTokens: 192 };
const FIXED = { name: 'fixed', rejection: 'at-admission' };
const served = (deployment, buggy, defences, faults = []) => ({
  version: 1,
  deployment,
  requests: [{ id: 'a', tenant: 'bob', prompt: 'Hello', faults }],
  lanes: [
    { ...FIXED, name: 'buggy', ...buggy },
    { ...FIXED, defences },
  ],
});

export const KEYS = { keyA: 'alice', keyB: 'bob' };

export const placeholder = served(SMALL, { rejection: 'placeholder' }, {});
export const lateWrite = served(SMALL, {}, { deferredRelease: true }, [{ kind: 'slow-transfer', msPerPage: 18 }]);
export const sharedCache = served(
  { contextTokens: 8_192, pageTokens: 64, prefillPoolTokens: 6_144, decodePoolTokens: 8_192, prefixCache: true },
  {},
  { cacheSalt: true },
);

/** A gateway in front of a lane. `edit` may change each request's body, and `editAnswer` each answer's. It may hide all but /v1. */
export async function gatewayTo(
  url,
  { edit = () => undefined, editAnswer = () => undefined, onlyV1 = false, passed = [] } = {},
) {
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    if (onlyV1 && !request.url.startsWith('/v1/')) return response.writeHead(404).end();
    const body = method === 'POST' ? await json(request) : undefined;
    if (body) await edit(body, headers);
    const forwarded = { method, headers: { authorization: headers.authorization }, body: JSON.stringify(body) };
    const upstream = await fetch(url + request.url, forwarded);
    const answer = await upstream.json();
    editAnswer(answer);
    const kept = [...upstream.headers].filter(([name]) => passed.includes(name));
    return response.writeHead(upstream.status, Object.fromEntries(kept)).end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

export const HIDING_COUNTS = { editAnswer: ({ usage }) => delete usage?.prompt_tokens_details };
