import './facts.css';
import { type ComponentChildren, Fragment, type JSX } from 'preact';

/** Terms beside their values. */
export function FactList({ rows }: { rows: ComponentChildren[][] }): JSX.Element {
  return (
    <dl class="facts">
      {rows.map(([term, value], index) => (
        <Fragment key={index}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
