import type { JSX } from 'preact';
import { isLearnersEdition } from '../../shell/edition';
import { lazyView } from '../../shell/lazy';
import { useOnShow } from '../../shell/on-show';
import type { Navigation } from '../../shell/route/route';
import { ChallengePage } from './challenge';
import { Overview } from './overview';
import { useClassroom } from './use-classroom';

const Trainer = isLearnersEdition
  ? null
  : lazyView('trainer', async () => (await import('../trainer/trainer')).Trainer);

/** The learner's and the trainer's pages, which share a class and its challenges. */
export function WorkshopView({ navigation }: { navigation: Navigation }): JSX.Element {
  const classroom = useClassroom();
  useOnShow({ sharing: { caveat: 'The link opens this place. Your class code and entries stay in this browser.' } });
  if (!classroom)
    return (
      <main class="paper">
        <progress aria-label="Loading the workshop" />
      </main>
    );
  if (Trainer && navigation.route.view === 'trainer') return <Trainer classroom={classroom} navigation={navigation} />;
  const { coursework } = classroom;
  const challenge = coursework?.workshop.pack.challenges.find(({ id }) => id === navigation.route.challenge);
  if (!coursework || !challenge) return <Overview classroom={classroom} navigation={navigation} />;
  return (
    <ChallengePage
      key={challenge.id}
      challenge={challenge}
      classroom={classroom}
      coursework={coursework}
      navigation={navigation}
    />
  );
}
