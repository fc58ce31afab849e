import type { JSX } from 'preact';
import type { Navigation } from '../../shell/route/route';
import { Trainer } from '../trainer/trainer';
import { ChallengePage } from './challenge';
import { Overview } from './overview';
import { useClassroom } from './use-progress';

/** The learner's and the trainer's pages, which share a class and its challenges. */
export function WorkshopView({ navigation }: { navigation: Navigation }): JSX.Element {
  const classroom = useClassroom();
  if (!classroom)
    return (
      <main class="paper">
        <progress aria-label="Loading the workshop" />
      </main>
    );
  if (navigation.route.view === 'trainer') return <Trainer classroom={classroom} navigation={navigation} />;
  const challenge = classroom.workshop.pack.challenges.find(({ id }) => id === navigation.route.challenge);
  if (!challenge) return <Overview classroom={classroom} navigation={navigation} />;
  return <ChallengePage key={challenge.id} challenge={challenge} classroom={classroom} navigation={navigation} />;
}
