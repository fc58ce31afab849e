import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { storeChoice, storedChoice } from './preferences';

export type Theme = 'light' | 'dark';

/** Canvases read their colours when they draw, so they need to hear of a change. */
export const ThemeContext = createContext<Theme>('light');

const STORAGE_KEY = 'kv-leak-lab.theme.v1';
const systemDark = matchMedia('(prefers-color-scheme: dark)');

function apply(theme: Theme): Theme {
  document.documentElement.dataset.theme = theme;
  return theme;
}

/** Follows the system until the user chooses. */
export function useTheme(): [Theme, toggle: () => void] {
  const preferred = (): Theme =>
    apply(storedChoice<Theme>(STORAGE_KEY, ['light', 'dark']) ?? (systemDark.matches ? 'dark' : 'light'));
  const [theme, setTheme] = useState(preferred);
  useEffect(() => {
    systemDark.onchange = () => setTheme(preferred());
  }, []);
  const toggle = (): void => {
    const next = theme === 'dark' ? 'light' : 'dark';
    setTheme(apply(next));
    storeChoice(STORAGE_KEY, next);
  };
  return [theme, toggle];
}
