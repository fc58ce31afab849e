import './node-card.css';
import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { BACKENDS, NODE_ROLES, PATCHES, parseTokens, type Settings, settingsOf } from '../../../tools/check/facts';
import { type Node, nameOf, namesOf } from '../../../tools/check/node';
import { parseVersion } from '../../../tools/check/releases';
import { describeEngine, type FactRow, factRows, wordFor } from '../../../tools/check/wording';

const TYPED: Partial<Record<keyof Settings, [parse: (text: string) => unknown, example: string]>> = {
  poolTokens: [parseTokens, '681,280'],
  contextTokens: [parseTokens, '131,072'],
  version: [parseVersion, '0.5.18'],
};
const CHOSEN: Partial<Record<keyof Settings, readonly (string | boolean)[]>> = {
  role: NODE_ROLES,
  patch: PATCHES,
  transferBackend: BACKENDS,
  autoTruncate: [true, false],
  deferredRelease: [true, false],
};

interface CardProps {
  title: string;
  /** Alike as they were read. */
  nodes: Node[];
  /** The first, before the user added anything. */
  read: Node;
  onOverride(settings: Partial<Settings>): void;
  onRemove(node: Node): void;
}

export function NodeCard({ title, nodes, read, onOverride, onRemove }: CardProps): JSX.Element {
  const node = nodes[0] ?? read;
  const isOpen = ({ name }: FactRow): boolean =>
    node.engine !== 'simulated' &&
    (name in TYPED || name in CHOSEN) &&
    (read.facts[name]?.inferred ?? !node.facts[name]?.line);
  return (
    <section class="card node" aria-label={`${title}: ${nameOf(node)}`}>
      <h2>
        {title} <small>{describeEngine(node)}</small>
      </h2>
      <ul>
        {nodes.map((each) => (
          <li key={nameOf(each)}>
            <bdi>{namesOf(each).join(', ')}</bdi>
            <button type="button" aria-label={`Remove ${nameOf(each)}`} onClick={() => onRemove(each)}>
              Remove
            </button>
          </li>
        ))}
      </ul>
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
                    onOverride={(value) => onOverride({ [row.name]: value })}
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

function Supply({
  row,
  value,
  onOverride,
}: {
  row: FactRow;
  value: unknown;
  onOverride(value: unknown): void;
}): JSX.Element {
  const [text, setText] = useState(String(value ?? ''));
  const problemId = useId();
  const [choices, [parse, example] = []] = [CHOSEN[row.name], TYPED[row.name]];
  if (choices || !parse) {
    const isPatch = row.name === 'patch';
    return (
      <select
        aria-label={row.label}
        value={choices?.indexOf(value as string)}
        onChange={(event) => onOverride(choices?.[Number(event.currentTarget.value)])}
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
          onOverride(parse(currentTarget.value));
        }}
      />
      {invalid && <small id={problemId}> Write it like {example}</small>}
    </>
  );
}
