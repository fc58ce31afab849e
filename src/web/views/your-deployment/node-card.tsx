import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import {
  NODE_ROLES,
  type Node,
  nameOf,
  PATCHES,
  parseTokens,
  parseVersion,
  type Settings,
  settingsOf,
} from '../../../tools/check/node';
import { ENGINE_NAMES, type FactRow, factRows, wordFor } from '../../../tools/check/wording';

const TYPED: Partial<Record<keyof Settings, [parse: (text: string) => unknown, example: string]>> = {
  poolTokens: [parseTokens, '681,280'],
  contextTokens: [parseTokens, '131,072'],
  version: [parseVersion, '0.5.18'],
};
const CHOSEN: Partial<Record<keyof Settings, readonly (string | boolean)[]>> = {
  role: NODE_ROLES,
  patch: PATCHES,
  autoTruncate: [true, false],
  deferredRelease: [true, false],
};

interface CardProps {
  node: Node;
  /** The same node before the user added anything. */
  read: Node;
  onTell(settings: Partial<Settings>): void;
}

export function NodeCard({ node, read, onTell }: CardProps): JSX.Element {
  const isOpen = ({ name }: FactRow): boolean =>
    node.engine !== 'simulated' &&
    (name in TYPED || name in CHOSEN) &&
    (read.facts[name]?.inferred ?? !node.facts[name]?.line);
  return (
    <section class="card node" aria-label={nameOf(node)}>
      <h2>
        <bdi>{nameOf(node)}</bdi> <small>{node.engine ? ENGINE_NAMES[node.engine] : 'unknown engine'}</small>
      </h2>
      <table>
        <tbody>
          {factRows(node).map((row) => (
            <tr key={row.name}>
              <th scope="row">{row.label}</th>
              <td>
                {isOpen(row) ? (
                  <Supply
                    row={row}
                    value={settingsOf(node)[row.name]}
                    onTell={(value) => onTell({ [row.name]: value })}
                  />
                ) : (
                  <>
                    <span class={row.value === null ? 'warn' : ''}>{row.value ?? 'unknown'}</span>{' '}
                    <small>{row.source}</small>
                  </>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Supply({ row, value, onTell }: { row: FactRow; value: unknown; onTell(value: unknown): void }): JSX.Element {
  const [text, setText] = useState(String(value ?? ''));
  const problemId = useId();
  const [choices, [parse, example] = []] = [CHOSEN[row.name], TYPED[row.name]];
  if (choices || !parse) {
    const isPatch = row.name === 'patch';
    return (
      <select
        aria-label={row.label}
        value={choices?.indexOf(value as string)}
        onChange={(event) => onTell(choices?.[Number(event.currentTarget.value)])}
      >
        <option value={-1}>{isPatch && row.value && !value ? `${row.value}, by its version` : 'unknown'}</option>
        {choices?.map((choice, index) => (
          <option key={index} value={index}>
            {isPatch ? `backported: ${choice}` : wordFor(choice)}
          </option>
        ))}
      </select>
    );
  }
  const invalid = text.trim() !== '' && value === undefined;
  return (
    <>
      <input
        aria-label={row.label}
        aria-invalid={invalid}
        aria-describedby={invalid ? problemId : undefined}
        placeholder="unknown"
        autocomplete="off"
        value={text}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          onTell(parse(currentTarget.value));
        }}
      />
      {invalid && <small id={problemId}> Write it like {example}</small>}
    </>
  );
}
