import { useLayoutEffect } from 'preact/hooks';

/** Sets the whole page in large type, without its header, for as long as the caller is on show. */
export function usePresenting(): void {
  useLayoutEffect(() => {
    document.documentElement.classList.add('presenting');
    return () => document.documentElement.classList.remove('presenting');
  }, []);
}
