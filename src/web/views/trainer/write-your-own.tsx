import type { JSX } from 'preact';
import format from '../../../../docs/challenges.md';
import defences from '../../../../docs/defences.md';
import fleets from '../../../../docs/fleets.md';
import scenarios from '../../../../docs/scenarios.md';
import standard from '../../../../public/workshop/standard.json';
import starter from '../../../../public/workshop/starter.json';
import { downloadJson } from '../../shell/download';
import { Manual } from './sheet-parts';

const REFERENCES = {
  Scenarios: scenarios,
  'Faults, defences and their keys': defences,
  'Fleets, caches and pulls': fleets,
};

/** All that is needed to write a challenge file with no network. */
export function WriteYourOwn(): JSX.Element {
  return (
    <>
      <p class="row screen-only">
        <button type="button" class="primary" onClick={() => downloadJson('starter challenges', '.json', starter, 2)}>
          Download the starter file
        </button>
        <button type="button" onClick={() => downloadJson('standard challenges', '.json', standard, 2)}>
          Download the standard set
        </button>
      </p>
      <Manual html={format} />
      <h2>What a run may hold</h2>
      {Object.entries(REFERENCES).map(([title, html]) => (
        <details key={title}>
          <summary>{title}</summary>
          <Manual html={html} />
        </details>
      ))}
    </>
  );
}
