// The server makes figures.js from its table of metrics.

export type Field = `${string}_${string}`;

export const FIGURES: { field: Field; title: string; axis: { unit: string; divisor: number; decimals: number } }[];
