import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeProblem, InputError } from '../../../base/errors';
import { count, listNames } from '../../../base/format';
import type { Assessment, Finding } from '../../../tools/check/assessment';
import { assess } from '../../../tools/check/findings';
import { type Node, settingsOf } from '../../../tools/check/node';
import { scenarioOf } from '../../../tools/check/simulate';
import { groupFindings, LEVEL_NAMES, RESULT_HEADLINES, summarise } from '../../../tools/check/wording';
import { Refusal } from '../../shell/file-button';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { lab, startJob } from '../../worker/client';
import { DropZone } from './drop-zone';
import { exampleLogs } from './examples';
import { NodeCard } from './node-card';
import type { KnownNodes } from './use-nodes';

const TONES = { risk: 'bad', unknown: 'warn', note: 'quiet', ok: 'good' };

export function CheckTool({ known, navigation }: { known: KnownNodes; navigation: Navigation }): JSX.Element {
  const [refusal, setRefusal] = useState<string[]>([]);
  const { nodes } = known;
  const read = async (files: File[]): Promise<void> => {
    const refused: string[] = [];
    for (const file of files) {
      const answer = await startJob(() => lab.readDeployment(file)).answer;
      if ('value' in answer) known.add(answer.value);
      else refused.push(...answer.problems.map((problem) => `${file.name}: ${describeProblem(problem)}`));
    }
    setRefusal(refused);
  };
  const simulate = (): void => {
    try {
      navigation.go({ ...FRESH_STAGE, view: 'sandbox', scenario: scenarioOf(nodes) });
      scrollTo({ top: 0 });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      setRefusal([error.message]);
    }
  };
  return (
    <>
      <p>
        Give it each node’s SGLang or vLLM start-up log, or SGLang’s <code>/server_info</code>. Files are read in this
        browser. Only the settings shown are kept, and only until you reload.
      </p>
      <DropZone label="Paste a log here, or drop files anywhere" multiple onFiles={read}>
        {nodes.length === 0 ? (
          <button type="button" onClick={() => read(exampleLogs())}>
            Try an invented example
          </button>
        ) : (
          <button
            type="button"
            onClick={() => {
              known.clear();
              setRefusal([]);
            }}
          >
            Start again
          </button>
        )}
      </DropZone>
      <Refusal lines={refusal} />
      {nodes.length > 0 && (
        <div class="assessed">
          <Verdict assessment={assess(nodes)} onSimulate={simulate} />
          <div class="nodes">
            {nodes.map((node, index) => (
              <NodeCard
                key={index}
                node={node}
                read={known.read[index] ?? node}
                onTell={(settings) => known.tell(index, settings)}
              />
            ))}
          </div>
        </div>
      )}
    </>
  );
}

function Verdict({ assessment, onSimulate }: { assessment: Assessment; onSimulate(): void }): JSX.Element {
  const { result, nodes } = assessment;
  const handsOver = nodes.some(
    (node) => node.engine !== 'vllm' && node.engine !== null && settingsOf(node).role !== 'unified',
  );
  return (
    <section class="card assessment" aria-label="Findings">
      <div class="row tabs">
        <div role="status">
          <h2 class={TONES[result]}>{RESULT_HEADLINES[result]}</h2>
          <p>{summarise(assessment)}</p>
        </div>
        {handsOver && (
          <button type="button" class="primary" onClick={onSimulate}>
            Simulate this deployment
          </button>
        )}
      </div>
      <ol>
        {groupFindings(assessment).map(({ finding, where }) => (
          <li key={finding.level + finding.message}>
            <span class={`tag ${TONES[finding.level]}`}>{LEVEL_NAMES[finding.level]}</span>
            <div>
              <small>{listNames(where)}</small>
              <p>{finding.message}</p>
              {finding.promptTokens && <Range range={finding.promptTokens} node={nodes[finding.node] as Node} />}
              {finding.advice && (
                <p class="advice">
                  {finding.advice}
                  {finding.needs.length > 0 && ' Or fill in what you know on the node’s card.'}
                </p>
              )}
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Range({
  range: { from, to },
  node,
}: {
  range: NonNullable<Finding['promptTokens']>;
  node: Node;
}): JSX.Element {
  const end = settingsOf(node).contextTokens ?? to;
  return (
    <div class="range" aria-hidden="true">
      <div>
        <span class="band served" style={{ flex: from }} />
        <span class="band leaks" style={{ flex: to - from + 1, minWidth: '3px' }} />
        <span class="band refused" style={{ flex: end - to }} />
      </div>
      <small>Served: 1 to {count(from - 1)}</small>
      <small class="bad">
        At risk: {count(from)} to {count(to)}
      </small>
    </div>
  );
}
