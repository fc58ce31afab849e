import { Fragment, type JSX } from 'preact';
import { fillText } from '../../../tools/workshop/template';
import { useAnswer } from '../../shell/hooks/use-answer';
import { lab } from '../../worker/client';
import { RequestLog } from '../workshop/request-log';
import { Heading, NotReady, type SheetProps } from './sheet-parts';

export function Worksheet({ workshop, classCode }: SheetProps): JSX.Element {
  const logs = useAnswer(`logs ${JSON.stringify(workshop)}`, () => lab.startingLogs(workshop));
  if (!Array.isArray(logs)) return <NotReady failure={logs} />;
  const { pack, variables } = workshop;
  return (
    <>
      <h1>Worksheet: {pack.title}</h1>
      <p>
        Open the file that your trainer gave you. If its Workshop asks for a class code,{' '}
        {classCode ? <b>enter {classCode}</b> : 'leave that empty'}.
      </p>
      <p class="blank">Name</p>
      {pack.challenges.map((challenge, index) => (
        <section key={challenge.id}>
          <Heading challenge={challenge} index={index} />
          <p>{fillText(challenge.goal, variables)}</p>
          {logs[index] && <RequestLog requests={logs[index]} />}
          {challenge.inputs.map((input) => (
            <Fragment key={input.id}>
              {input.kind === 'policy' && <pre>{input.start}</pre>}
              <p class="blank">{input.label}</p>
              {input.kind === 'policy' && <p class="blank">&nbsp;</p>}
            </Fragment>
          ))}
          <p class="blank">Why does it work?</p>
          <p class="blank">&nbsp;</p>
        </section>
      ))}
      <p class="blank">Completion code</p>
    </>
  );
}
