import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import type { Options } from './messages.ts';
import { readTable, type Table } from './table.ts';

interface Example {
  title: string;
  credit: string;
  options: Options;
  table(): Table | Promise<Table>;
}

/** The same draws from [0, 1) each time. */
function draws(seed: number): () => number {
  const generator = mersenne(seed);
  return () => uniformFloat64(generator);
}

const noise = (draw: () => number) => Math.sqrt(-2 * Math.log(1 - draw())) * Math.cos(2 * Math.PI * draw());

function wave(): Table {
  const draw = draws(3);
  const x = Array.from({ length: 120 }, () => 10 * draw());
  return { x, y: x.map((value) => Math.sin(1.3 * value) + 0.15 * value + 0.25 * noise(draw)) };
}

function spirals(): Table {
  const draw = draws(1);
  const arms = Array.from({ length: 450 }, (_, i) => ({ arm: i % 3, radius: Math.sqrt(0.02 + draw()) }));
  const along = (part: (angle: number) => number) =>
    arms.map(({ arm, radius }) => radius * part(5 * radius + (2 * Math.PI * arm) / 3) + 0.06 * noise(draw));
  return { x: along(Math.cos), y: along(Math.sin), arm: arms.map(({ arm }) => 'ABC'[arm]) };
}

async function volcano(): Promise<Table> {
  const response = await fetch(new URL('../node_modules/vega-datasets/data/volcano.json', import.meta.url));
  const { width, values }: { width: number; values: number[] } = await response.json();
  const draw = draws(1);
  const cells = [...values.keys()].filter(() => draw() < 0.08);
  return {
    'x (m)': cells.map((cell) => 10 * (cell % width)),
    'y (m)': cells.map((cell) => 10 * Math.floor(cell / width)),
    'height (m)': cells.map((cell) => values[cell]),
  };
}

const download = async (address: URL) => readTable(new File([await (await fetch(address)).blob()], 'The example'));

export const EXAMPLES: Record<string, Example> = {
  wave: {
    title: 'Noisy wave (a curve)',
    credit: 'Generated: a rising sine wave with noise.',
    options: { target: 'y', kernel: 'gaussian', centers: 12 },
    table: wave,
  },
  volcano: {
    title: 'Volcano (a surface)',
    credit: "Heights of Maunga Whau, Auckland, sampled from R's volcano data in vega-datasets.",
    options: { target: 'height (m)', kernel: 'gaussian', centers: 120 },
    table: volcano,
  },
  spirals: {
    title: 'Spirals (three classes)',
    credit: 'Generated: three spiral arms with noise.',
    options: { target: 'arm', kernel: 'gaussian', centers: 40 },
    table: spirals,
  },
  temperature: {
    title: 'Global temperature (a trend)',
    credit: 'Yearly anomalies in °C, from NASA GISS by way of vega-datasets.',
    options: { target: 'temp', kernel: 'gaussian', centers: 16 },
    table: () => download(new URL('../node_modules/vega-datasets/data/global-temp.csv', import.meta.url)),
  },
  penguins: {
    title: 'Penguins (a table)',
    credit: 'From Palmer Station Antarctica LTER, by way of vega-datasets.',
    options: { target: 'Body Mass (g)' },
    table: () => download(new URL('../node_modules/vega-datasets/data/penguins.json', import.meta.url)),
  },
};
