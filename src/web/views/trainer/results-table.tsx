import type { JSX } from 'preact';
import { printable } from '../../../base/printable';
import type { Learner } from '../../../tools/workshop/results';
import type { Pack } from '../../../tools/workshop/schema';

export function ResultsTable({ learners, pack: { challenges } }: { learners: Learner[]; pack: Pack }): JSX.Element {
  const core = challenges.filter((challenge) => challenge.core).length;
  return (
    <>
      <small class="scroll-cue">Scroll sideways for every challenge →</small>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section class="score-frame" tabIndex={0} aria-label="Who solved what">
        <table class="scores">
          <thead>
            <tr>
              <th scope="col">Learner</th>
              <th scope="col">Solved</th>
              <th scope="col">Core</th>
              {challenges.map(({ id, title }, index) => (
                <th key={id} scope="col" title={title}>
                  {index + 1}
                </th>
              ))}
              <th scope="col">Hints</th>
            </tr>
          </thead>
          <tbody>
            {learners.map(({ name, solved, hints, notes, places }, row) => (
              <tr key={row}>
                <th scope="row" title={places.join('; ')}>
                  {printable(name) || 'No name'}
                  {notes.map((note) => (
                    <small key={note}>{note}</small>
                  ))}
                </th>
                <td>
                  <b>{solved.filter(Boolean).length}</b>
                </td>
                <td>
                  {solved.filter((done, index) => done && challenges[index]?.core).length}/{core}
                </td>
                {solved.map((done, index) => (
                  <td key={index} class={done ? 'good' : 'quiet'}>
                    {done ? '✓' : '·'}
                  </td>
                ))}
                <td>{hints ?? '–'}</td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row" colSpan={3}>
                Solved by
              </th>
              {challenges.map(({ id }, index) => (
                <td key={id}>{learners.filter(({ solved }) => solved[index]).length}</td>
              ))}
              <td />
            </tr>
          </tfoot>
        </table>
      </section>
      <p>
        <small>
          {challenges.map(({ title }, index) => `${index + 1}\u00a0${title}`).join(' · ')}. Only a progress file counts
          hints. Neither it nor a code is proof against cheating.
        </small>
      </p>
    </>
  );
}
