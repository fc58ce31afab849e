import type { JSX } from 'preact';
import { policyInputOf } from '../../../tools/workshop/entries';
import { isLearnersEdition } from '../../shell/edition';
import { lazyView } from '../../shell/lazy';
import { useOnShow } from '../../shell/on-show';
import { PlaceLink } from '../../shell/place-link';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { ChallengePage } from './challenge';
import { Notices } from './class-setup';
import { ExercisePage } from './exercise/exercise-page';
import { Overview } from './overview';
import { useClassroom } from './use-classroom';

const Trainer = isLearnersEdition
  ? null
  : lazyView('trainer', async () => (await import('../trainer/trainer')).Trainer);

/** "Fix it", and the learner's and the trainer's pages. They share a class, its challenges and the work on them. */
export function WorkshopView({ navigation }: { navigation: Navigation }): JSX.Element {
  const { route } = navigation;
  const classroom = useClassroom();
  const coursework = classroom?.coursework;
  const among =
    coursework?.workshop.pack.challenges.filter((each) => route.view !== 'fix' || policyInputOf(each)) ?? [];
  const challenge = among.find(({ id }) => id === (route.challenge ?? (route.view === 'fix' && among[0]?.id)));
  const input = challenge && route.view !== 'trainer' ? policyInputOf(challenge) : undefined;
  const code = challenge && input && (route.policy ?? String(coursework?.attemptAt(challenge).inputs[input.id]));
  useOnShow({
    sharing: input
      ? {
          caveat: 'The link opens this exercise, with this code.',
          route: { ...FRESH_STAGE, challenge: challenge?.id, policy: code === input.start ? null : code },
        }
      : { caveat: 'The link opens this place. Your class code and entries stay in this browser.' },
  });
  if (!classroom)
    return (
      <main class="paper">
        <progress aria-label="Loading the workshop" />
      </main>
    );
  if (Trainer && route.view === 'trainer') return <Trainer classroom={classroom} navigation={navigation} />;
  if (coursework && challenge) {
    const shared = { challenge, classroom, coursework, navigation };
    return input ? (
      <ExercisePage key={challenge.id} {...shared} input={input} among={among} />
    ) : (
      <ChallengePage key={challenge.id} {...shared} />
    );
  }
  if (route.view !== 'fix') return <Overview classroom={classroom} navigation={navigation} />;
  return (
    <main class="paper">
      <h1>Fix it</h1>
      <Notices classroom={classroom} />
      <p>
        The challenges that are loaded have no {route.challenge === null ? 'exercise in code' : 'such exercise'}.{' '}
        <PlaceLink navigation={navigation} to={{ view: 'workshop', challenge: null }}>
          Choose others in the Workshop.
        </PlaceLink>
      </p>
    </main>
  );
}
