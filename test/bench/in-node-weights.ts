import { fetchWeights } from '../support/weights';

console.log(JSON.stringify(await fetchWeights()));
