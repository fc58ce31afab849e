import './contents.css';
import type { JSX } from 'preact';
import { required } from '../../../base/required';
import type { Navigation } from '../../shell/route/route';
import { CHAPTERS } from './chapters';
import { turnTo } from './deck';

/** Which chapter this is, and which of its steps. */
export function Contents({ navigation }: { navigation: Navigation }): JSX.Element {
  const chapter = CHAPTERS.findIndex(({ scenes }) => scenes.some(({ id }) => id === navigation.route.scene));
  const { scenes } = required(CHAPTERS[chapter], 'chapter');
  const index = scenes.findIndex(({ id }) => id === navigation.route.scene);
  return (
    <div class="contents">
      <select
        aria-label="Chapter"
        value={chapter}
        onChange={({ currentTarget }) => {
          const scene = CHAPTERS[currentTarget.selectedIndex]?.scenes[0]?.id;
          turnTo(navigation, scene ? { view: 'story', scene } : { view: 'model' });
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
      <p>
        {scenes.map(({ id, title }, at) => (
          <button
            key={id}
            type="button"
            tabIndex={-1}
            class={at <= index ? 'seen' : ''}
            title={title}
            aria-label={title}
            onClick={() => turnTo(navigation, { view: 'story', scene: id })}
          />
        ))}
      </p>
    </div>
  );
}
