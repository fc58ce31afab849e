import type { Assessment, Finding } from '../../tools/check/assessment';
import { describeRemedy } from '../../tools/check/json';
import { fileLabel, type Node } from '../../tools/check/node';
import { formatJunit } from '../junit';

/** Every node has the same cases, so that a dashboard can follow each. */
const CASES: Record<Finding['id'], string> = {
  unread: 'the files settle it',
  missing: 'the files settle it',
  conflict: 'the files settle it',
  router: 'the files settle it',
  capacity: 'the pool holds the context',
  hang: 'the pool holds the context',
  'length-leak': 'a rejected request is not run',
  'placeholder-bug': 'a rejected request is not run',
  'rejected-requests': 'a rejected request is not run',
  'auto-truncate': 'a rejected request is not run',
  'no-leak-path': 'a rejected request is not run',
  'late-write': 'pages are held until writes land',
  'mixed-releases': 'pages are held until writes land',
  'hold-timer': 'pages are held until writes land',
  'hold-outcomes': 'pages are held until writes land',
  'vllm-handoff': 'pages are held until writes land',
  detector: 'precautions',
  'prefix-cache': 'precautions',
};

/** What it cannot tell is an error, not a skip, so that no dashboard shows it green. */
export function checkJunit({ nodes, findings, result }: Assessment): string {
  const suites = nodes.map((node, index) => {
    const own = findings.filter((finding) => finding.node === index);
    const cases = [...new Set(Object.values(CASES))].map((name) => {
      // An unknown size leaves the pool unjudged, and a file that was not read leaves everything so.
      const bears = ({ id, needs }: Finding): boolean =>
        CASES[id] === name ||
        node.engine === null ||
        (id === 'missing' && !needs.includes('role') && needs.length > 0 && name === CASES.capacity);
      const about = own.filter(bears);
      const said = (level: Finding['level']): string =>
        about.flatMap((each) => (each.level === level ? each.message : [])).join(' ');
      return {
        name,
        failure: said('risk') || null,
        error: !said('risk') && said('unknown') ? `Cannot tell. ${said('unknown')}` : undefined,
        output:
          about.flatMap(({ message, remedies }) => [message, ...remedies.map(describeRemedy)]).join('\n') ||
          'Nothing found.',
      };
    });
    const name = stableName(node, nodes);
    return { name, className: `check.${name}`, properties: { result }, cases };
  });
  return formatJunit('kvlab check', suites);
}

/** Counts the nodes of a file, as a line number would move with every edit. */
function stableName(node: Node, nodes: readonly Node[]): string {
  const ofFile = nodes.filter(({ files }) => files[0] === node.files[0]);
  return fileLabel(node.files[0]) + (ofFile.length > 1 ? ` node ${ofFile.indexOf(node) + 1}` : '');
}
