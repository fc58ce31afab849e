import { useEffect, useState } from 'preact/hooks';

const answers = new Map<string, Promise<unknown>>();

/** Asks the worker once for each key. Undefined until it has answered; an Error if it could not. */
export function useAnswer<T>(key: string, ask: () => Promise<T>): T | Error | undefined {
  const [settled, setSettled] = useState<{ key: string; value: T | Error }>();
  useEffect(() => {
    let wanted = true;
    const answer = (answers.get(key) ?? ask()) as Promise<T>;
    answers.set(key, answer);
    void answer.catch((error: Error) => error).then((value) => wanted && setSettled({ key, value }));
    return () => {
      wanted = false;
    };
  }, [key]);
  return settled?.key === key ? settled.value : undefined;
}
