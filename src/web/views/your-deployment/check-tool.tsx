import './check-tool.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeProblem, InputError } from '../../../base/errors';
import { LIMITS } from '../../../scenario/limits';
import type { Reading } from '../../../tools/check/facts';
import { groupNodes } from '../../../tools/check/groups';
import { assess } from '../../../tools/check/judge/assess';
import { type Node, nameOf } from '../../../tools/check/node';
import { scenarioOf } from '../../../tools/check/simulate';
import { Refusal } from '../../shell/file-button';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { lab, startJob } from '../../worker/client';
import { DropZone } from './drop-zone';
import { NodeCard } from './node-card';
import type { KnownNodes } from './use-nodes';
import { Verdict } from './verdict';

export function CheckTool({ known, navigation }: { known: KnownNodes; navigation: Navigation }): JSX.Element {
  const [refusal, setRefusal] = useState<string[]>([]);
  const { found } = known;
  const orRefuse = (act: () => void): void => {
    try {
      act();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      setRefusal([error.message]);
    }
  };
  const read = async (files: File[], isExample = false): Promise<void> => {
    const [readings, refused]: [Reading[], string[]] = [[], []];
    for (const file of files) {
      const answer = await startJob(() => lab.readDeployment(file)).answer;
      if ('value' in answer) readings.push(answer.value);
      else refused.push(...answer.problems.map((problem) => `${file.name} was left out: ${describeProblem(problem)}`));
    }
    setRefusal(refused);
    orRefuse(() => known.add(readings, isExample));
  };
  const simulate = (): void =>
    orRefuse(() => {
      navigation.go({
        ...FRESH_STAGE,
        view: 'sandbox',
        scenario: scenarioOf(found, { mostDecodeTokens: LIMITS.poolTokens }),
      });
      scrollTo({ top: 0 });
    });
  const startAgain = (): void => {
    known.clear();
    setRefusal([]);
  };
  // Nodes are grouped as they were read, so that a card does not move while it is typed in.
  // A card speaks for all its nodes, so those that were told different things do not share one. A router is no node.
  const workers = found.nodes.filter(
    ({ files, observations }) => observations.length > 0 || !found.routers.includes(files[0]),
  );
  const overridesOf = (read: Node) =>
    Object.entries(workers.find((node) => known.asRead(node) === read)?.overrides ?? {}).sort();
  const cards = groupNodes(workers.map(known.asRead), overridesOf).map(({ title, nodes }) => ({
    title,
    read: nodes[0],
    nodes: found.nodes.filter((node) => nodes.includes(known.asRead(node))),
  }));
  return (
    <>
      <p>
        Give it each node’s SGLang or vLLM log, <code>/server_info</code> or <code>/metrics</code>, or your manifests.
        Files are read in this browser. Only what is shown here is kept, and only until you reload.
      </p>
      <DropZone label="Paste a log here, or drop files anywhere" onFiles={read}>
        {found.nodes.length === 0 ? (
          <button type="button" onClick={() => read(exampleLogs(), true)}>
            Try an invented example
          </button>
        ) : (
          <button type="button" onClick={startAgain}>
            Start again
          </button>
        )}
      </DropZone>
      <Refusal lines={refusal} />
      {known.isExample && <p class="quiet">These files are invented. Your own will replace them.</p>}
      {found.nodes.length > 0 && (
        <div class="assessed">
          <Verdict assessment={assess(found)} onSimulate={simulate} />
          <div class="nodes">
            {cards.map(({ title, read, nodes }) => (
              <NodeCard
                key={nameOf(read) + title}
                title={title}
                nodes={nodes}
                read={read}
                onOverride={(settings) => known.override(nodes, settings)}
                onRemove={known.remove}
              />
            ))}
          </div>
        </div>
      )}
    </>
  );
}

/** Invented, for a visitor who has none to hand. They go through the same readers as anyone's. */
function exampleLogs(): File[] {
  const log = (role: string, poolTokens: number): File =>
    new File(
      [
        `[2026-01-01 09:00:00] server_args=ServerArgs(model_path='/models/example', context_length=None, page_size=64, allow_auto_truncate=False, disaggregation_mode='${role}')\n`,
        `[2026-01-01 09:04:00 TP0] max_total_num_tokens=${poolTokens}, chunked_prefill_size=16384, context_len=131072, available_gpu_mem=9.00 GB\n`,
      ],
      `example-${role}.log`,
    );
  return [log('prefill', 85_120), log('decode', 400_000)];
}
