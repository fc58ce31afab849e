import { createContext } from 'preact';
import { useContext, useLayoutEffect } from 'preact/hooks';
import type { RunResult } from '../../audit/results';
import type { Route } from './route/route';

/** What a view tells the header about its picture. */
export interface OnShow {
  computedOn?: Pick<RunResult, 'backend' | 'backendDetail'>;
  /** Where a link cannot bring back the picture itself: what it does in place of that, and where it leads. */
  sharing?: { caveat: string; route?: Partial<Route> };
}

export const ReportOnShow = createContext<(shown: OnShow) => void>(() => undefined);

export function useOnShow({ computedOn, sharing }: OnShow): void {
  const report = useContext(ReportOnShow);
  useLayoutEffect(() => {
    report({ computedOn, sharing });
    return () => report({});
  }, [computedOn, JSON.stringify(sharing)]);
}
