import type { JSX } from 'preact';
import type { Challenge, PolicyInput } from '../../../../tools/workshop/schema';
import { FRESH_STAGE, type Navigation } from '../../../shell/route/route';
import { type BriefProps, WayBack } from '../brief';
import { Notices } from '../class-setup';
import type { Classroom } from '../use-classroom';
import { Exercise } from './exercise';

interface PageProps extends BriefProps {
  input: PolicyInput;
  among: Challenge[];
  classroom: Classroom;
  navigation: Navigation;
}

/** An exercise in its place: among the others in "Fix it", or among all the challenges in the workshop. */
export function ExercisePage({ among, classroom, ...props }: PageProps): JSX.Element {
  const { challenge, coursework, navigation } = props;
  const isFixIt = navigation.route.view === 'fix';
  const index = among.indexOf(challenge);
  const next = among[index + 1];
  const open = (id: string | null): void => navigation.go({ ...FRESH_STAGE, challenge: id });
  const tabs = (
    <nav class="row exercise-tabs" aria-label="Exercises">
      <b>Fix it</b>
      {among.map((each, at) => {
        const { solved } = coursework.attemptAt(each);
        return (
          <button
            key={each.id}
            type="button"
            class={`${at === index ? 'primary' : ''} ${solved ? 'solved' : ''}`}
            title={each.title}
            aria-label={`${at + 1}. ${each.title}${solved ? ', solved' : ''}`}
            aria-current={at === index || undefined}
            onClick={() => open(each.id)}
          >
            {at + 1}
          </button>
        );
      })}
    </nav>
  );
  return (
    <Exercise
      {...props}
      hidesFlag={isFixIt && classroom.progress.classCode === ''}
      heading={
        <>
          {isFixIt ? tabs : <WayBack challenge={challenge} classroom={classroom} onBack={() => open(null)} />}
          <h1>
            {index + 1}. {challenge.title}
          </h1>
          <Notices classroom={classroom} />
        </>
      }
      onward={
        (next || !isFixIt) && (
          <button type="button" onClick={() => open(next?.id ?? null)}>
            {next ? `Next ${isFixIt ? 'exercise' : 'challenge'}` : 'Get your completion code'}
          </button>
        )
      }
    />
  );
}
