import { KdTree } from '../centers/kd-tree.ts';
import { withNodeMeans } from '../centers/node-means.ts';
import { type Rows, selectRows } from '../data/dataset.ts';
import { embed, unembed } from '../design/chart.ts';
import { drawIndices, randomStream } from '../support/random.ts';
import { range } from '../support/vector.ts';
import type { Study } from './study.ts';

/** Up to this many points, candidates are compared on all of them. */
const WHOLE_POINTS = 1000;
const BIN_POINTS = 8;

/** Distinct points, and a tree of their places. */
export interface Field {
  sites: Rows;
  tree: KdTree;
}

/** Points that are solved together. Those from `first` on are left out in turn. */
export interface Plot {
  sites: Rows;
  first: number;
}

/**
 * The points to compare candidates on. The best width and smoothing depend on how densely the points lie, so a large
 * set is sampled in whole neighborhoods, each judged away from its rim.
 */
export function drawPlots({ seed }: Study, { sites, tree }: Field, local: boolean): Plot[] {
  if (sites.x.rows <= WHOLE_POINTS) return [{ sites, first: 0 }];
  const [count, size] = local ? [16, 200] : [5, 500];
  return drawIndices(sites.x.rows, count, randomStream(seed, 'plots')).map((middle) => {
    const inward = tree
      .nearest(middle, size)
      .rows.map((row) => tree.order[row])
      .reverse();
    return { sites: selectRows(sites, inward), first: 0.4 * size };
  });
}

/** The field with each few neighbors averaged into one heavier point. A large smoothing acts alike on both. */
export async function binned({ job, chart }: Study, { sites, tree }: Field): Promise<Field> {
  const isSmall = (node: number) => tree.ends[node] - tree.starts[node] <= BIN_POINTS;
  const bins = range(tree.nodes)
    .flatMap((node) => (tree.children[node] && !isSmall(node) ? [tree.children[node], tree.children[node] + 1] : []))
    .filter(isSmall)
    .map((node) => sites.x.rows + node);
  const ordered = selectRows(sites, tree.order);
  const means = (x: Rows['x']) => selectRows(withNodeMeans(tree, { ...ordered, x }), bins);
  const coarse = means(embed(chart, ordered.x));
  return { sites: { ...coarse, x: unembed(chart, coarse.x) }, tree: await KdTree.build(job, means(tree.points).x) };
}
