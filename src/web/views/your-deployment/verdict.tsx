import '../../stage/lane/bands.css';
import './verdict.css';
import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { type Assessment, type Finding, suspectNodes } from '../../../tools/check/assessment';
import { type Action, actionsOf, type FindingGroup, groupFindings } from '../../../tools/check/groups';
import { type Node, nameOf, roleOf } from '../../../tools/check/node';
import { levelName, notAssessed, RESULT_HEADLINES, summarise } from '../../../tools/check/wording';

const TONES = { risk: 'bad', unknown: 'warn', note: 'quiet', ok: 'good' };
const MOST_REJECTED = 200;

export function Verdict({ assessment, onSimulate }: { assessment: Assessment; onSimulate(): void }): JSX.Element {
  const { result, nodes } = assessment;
  const canSimulate = nodes.some(
    (node) => node.engine !== 'vllm' && node.engine !== null && roleOf(node) !== 'unified',
  );
  const [findings, actions, unassessed] = [groupFindings(assessment), actionsOf(assessment), notAssessed(assessment)];
  const notes = findings.filter(({ finding }) => finding.level === 'note');
  return (
    <section class="card assessment" aria-label="Findings">
      <div class="row tabs">
        <div role="status">
          <h2 class={TONES[result]}>{RESULT_HEADLINES[result]}</h2>
          <p>{summarise(assessment)}</p>
        </div>
        {canSimulate && (
          <button type="button" class="primary" onClick={onSimulate}>
            Simulate this deployment
          </button>
        )}
      </div>
      <Findings groups={findings.filter((group) => !notes.includes(group))} nodes={nodes} />
      <Actions title="What to do, in order" actions={actions.filter(({ level }) => level !== 'note')} />
      {suspectNodes(assessment).map((node) => (
        <Rejected key={nameOf(node)} node={node} />
      ))}
      {notes.length > 0 && (
        <details open={result === 'ok'}>
          <summary>{plural(notes.length, 'note')}, and precautions</summary>
          <Findings groups={notes} nodes={nodes} />
          <Actions title="Precautions" actions={actions.filter(({ level }) => level === 'note')} />
        </details>
      )}
      {unassessed.length > 0 && (
        <p class="unassessed">
          <b>Seen, and not assessed.</b> {unassessed.join(' ')}
        </p>
      )}
    </section>
  );
}

function Findings({ groups, nodes }: { groups: FindingGroup[]; nodes: Node[] }): JSX.Element {
  return (
    <ul class="findings">
      {groups.map(({ finding, finding: { id, level, message, promptTokens, scenarios, node }, where }) => (
        <li key={level + message}>
          <span class={`tag ${TONES[level]}`}>{levelName(finding)}</span>
          <div>
            <small>
              <bdi>{where}</bdi>
            </small>
            <p>
              {message}{' '}
              {scenarios.map((name) => (
                <a key={name} href={`#v=1&view=sandbox&scenario=${name}`}>
                  {scenarios.length > 1 ? name : 'See it happen'}
                </a>
              ))}
            </p>
            {id === 'length-leak' && promptTokens && (
              <Range range={promptTokens} contextTokens={nodes[node]?.facts.contextTokens?.value} />
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

function Actions({ title, actions }: { title: string; actions: Action[] }): JSX.Element | null {
  if (actions.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ol class="actions">
        {actions.map(({ text, flag, needs }) => (
          <li key={text + flag}>
            {text}
            {needs.length > 0 && ' Or fill in what you know on the node’s card.'}
            {flag && <code>{flag}</code>}
          </li>
        ))}
      </ol>
    </>
  );
}

function Rejected({ node }: { node: Node }): JSX.Element {
  const all = node.rejected ?? [];
  const lines = all
    .slice(0, MOST_REJECTED)
    .map(({ time, id, promptTokens }) => `${time ?? 'no time'}  ${id ?? 'no id'}  ${count(promptTokens)} tokens`);
  return (
    <details>
      <summary>
        {plural(all.length, 'request')} rejected by <bdi>{nameOf(node)}</bdi>
      </summary>
      <pre>{lines.join('\n')}</pre>
      {all.length > MOST_REJECTED && (
        <small>
          These are the first {MOST_REJECTED}. <code>kvlab check --json</code> lists all.
        </small>
      )}
    </details>
  );
}

function Range({
  range: { from, to },
  contextTokens = to,
}: {
  range: NonNullable<Finding['promptTokens']>;
  contextTokens?: number;
}): JSX.Element {
  return (
    <div class="range" aria-hidden="true">
      <div>
        <span class="band fits" style={{ flex: from }} />
        <span class="band leaks" style={{ flex: to - from + 1, minWidth: '3px' }} />
        <span class="band refused" style={{ flex: contextTokens - to }} />
      </div>
      <small>Accepted: 1 to {count(from - 1)}</small>
      <small class="bad">
        At risk: {count(from)} to {count(to)}
      </small>
    </div>
  );
}
