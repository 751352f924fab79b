// NAG DMC's interface: fit on the first 150 records of a block, and predict the other 50 from the model array.
import { nagdmcPredictRbf, nagdmcRbf } from 'rbfit/nag';
import { noise, points, rmse, show } from './toy-data.mjs';

const records = points(200, 2).map(([a, b]) => [a, b, Math.sin(2 * a) + b * b + noise(0.05)]);
const block = { data: records.flat(), nvar: 3, dblk: records.length };
const targets = records.map((record) => record[2]);
const grid = [-1, -1 / 3, 1 / 3, 1];

const { yhat, model, info } = await nagdmcRbf({
  ...block,
  rec1: 0,
  nrec: 150,
  nxvar: 0, // every variable but yvar
  xvar: null,
  yvar: 2,
  nrbf: grid.length ** 2,
  cen: grid.flatMap((a) => grid.flatMap((b) => [a, b])),
  dtype: 0, // Euclidean distance
  mtype: 0, // one scaling for all variables
  m: [1],
  rbftype: 3, // Gaussian
  alpha: 0,
  tol: 1e-6,
  lambda: 1e-4,
});
if (info !== 0) throw new Error(`nagdmcRbf gave info ${info}`);

const predicted = await nagdmcPredictRbf({ ...block, rec1: 150, nrec: 50, model });
if (predicted.info !== 0) throw new Error(`nagdmcPredictRbf gave info ${predicted.info}`);

console.log('Error, with noise of 0.05');
show('training records', rmse(yhat, targets.slice(0, 150)));
show('other records', rmse(predicted.yhat, targets.slice(150)));
