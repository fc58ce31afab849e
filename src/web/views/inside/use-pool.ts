import { useContext, useEffect, useState } from 'preact/hooks';
import type { Problem } from '../../../base/errors';
import type { RunProgress } from '../../../run/progress';
import { ComputeContext } from '../../shell/compute';
import { lab, startJob } from '../../worker/client';
import type { PoolFacts, PoolReply } from '../../worker/inside/session';

interface PoolState {
  facts?: PoolFacts;
  /** The latest that is ready. It stays while the next is worked out. */
  reply?: PoolReply;
  progress?: RunProgress;
  problems?: Problem[];
}

/** Has the worker run the incident and keep decode's pool, and go on from `typed` over it. */
export function usePool(typed: string): PoolState & { onFailure(error: Error): void } {
  const compute = useContext(ComputeContext);
  const [state, setState] = useState<PoolState>({});
  const [gpuFailure, setGpuFailure] = useState<string | null>(null);
  const { facts } = state;
  // A device can be lost at any frame. The CPU then runs it all again.
  const fail = (problems: Problem[], reason: string): void =>
    facts?.backend === 'webgpu' ? setGpuFailure(reason) : setState({ problems });

  useEffect(() => {
    let isWanted = true;
    setState({});
    const job = startJob<PoolFacts>(
      (id, onProgress) => lab.openPool(id, compute, gpuFailure, onProgress),
      (progress) => isWanted && setState((before) => (before.facts ? before : { progress })),
    );
    void job.answer.then((answer) => isWanted && setState('value' in answer ? { facts: answer.value } : answer));
    return () => {
      isWanted = false;
      job.cancel();
      void lab.closePool();
    };
  }, [compute, gpuFailure]);

  useEffect(() => {
    if (!facts) return undefined;
    let isWanted = true;
    const job = startJob<PoolReply>((id) => lab.continueReply(id, typed));
    void job.answer.then((answer) => {
      if (!isWanted) return;
      if ('value' in answer) setState({ facts, reply: answer.value });
      else fail(answer.problems, 'WebGPU failed during attention');
    });
    return () => {
      isWanted = false;
      job.cancel();
    };
  }, [facts, typed]);

  return { ...state, onFailure: ({ message }) => fail([{ field: '', message }], message) };
}
