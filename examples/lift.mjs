// No straight line parts a disc from the ring around it. Among the values of a few Gaussians, one does.
import { fit } from 'rbfit';
import { points, show } from './toy-data.mjs';

const side = ([a, b]) => (Math.hypot(a, b) < 0.8 ? 'disc' : 'ring');
const x = points(400, 2);
const labels = x.map(side);
const newX = points(1000, 2);

async function linearAccuracy(columnsOf) {
  const line = await fit(columnsOf(x), labels, { basis: 'linear', lambda: 0.01 });
  return line.classify(columnsOf(newX)).filter((label, i) => label === side(newX[i])).length / newX.length;
}

const network = await fit(x, labels, { kernel: 'gaussian', centers: 10, width: 1.5 });
const lifted = (rows) => ({ data: network.transform(rows), rows: rows.length, columns: 10 });

console.log('Share of new points that a linear model gets right');
show('on 2 coordinates', await linearAccuracy((rows) => rows));
show('on 10 basis values', await linearAccuracy(lifted));
