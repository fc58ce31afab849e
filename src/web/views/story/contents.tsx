import './contents.css';
import type { JSX } from 'preact';
import { required } from '../../../base/required';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { CHAPTERS } from './chapters';
import type { Scene } from './scene';

interface ContentsProps {
  scene: Scene;
  navigation: Navigation;
  turnTo(scene: Scene | undefined): void;
}

/** Which chapter this is, and which of its steps. */
export function Contents({ scene, navigation, turnTo }: ContentsProps): JSX.Element {
  const chapter = CHAPTERS.findIndex(({ scenes }) => scenes.includes(scene));
  const { scenes } = required(CHAPTERS[chapter], 'chapter');
  const index = scenes.indexOf(scene);
  return (
    <p class="contents">
      <select
        aria-label="Chapter"
        value={chapter}
        onChange={({ currentTarget }) => {
          const chosen = CHAPTERS[currentTarget.selectedIndex];
          // The arrows would otherwise go on changing the chapter.
          currentTarget.blur();
          if (chosen) turnTo(chosen.scenes[0]);
          else navigation.go({ ...FRESH_STAGE, view: 'model', present: false });
        }}
      >
        {[...CHAPTERS.map(({ title }) => title), 'A real model'].map((title, at) => (
          <option key={title} value={at}>
            {at + 1}. {title}
          </option>
        ))}
      </select>
      <span>
        {index + 1} of {scenes.length}
      </span>
      {scenes.map((other, at) => (
        <button
          key={other.id}
          type="button"
          tabIndex={-1}
          class={at <= index ? 'seen' : ''}
          title={other.title}
          aria-label={other.title}
          onClick={() => turnTo(other)}
        />
      ))}
    </p>
  );
}
