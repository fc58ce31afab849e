import type { JSX } from 'preact';
import type { ScenarioFile } from '../../../scenario/types';
import { ModelLoader } from '../../stage/model-loader';

export function ModelNeeded({ draft, onLoaded }: { draft: ScenarioFile; onLoaded(): void }): JSX.Element {
  return (
    <section class="model-needed card">
      <h2>This scenario runs on a trained model</h2>
      <p>
        It names <code>{String(draft.model)}</code>. Nothing is fetched until you ask. Running it fetches that model
        from Hugging Face, once, and keeps it in this browser. Your scenario stays on this machine.
      </p>
      <ModelLoader key={draft.model} scenario={draft} onLoaded={onLoaded} />
    </section>
  );
}
