/** The value that `share` of `values` do not exceed, without interpolation; NaN when there are none. */
export function quantile(values: number[], share: number): number {
  return new Float64Array(values).sort()[Math.floor(share * (values.length - 1))] ?? Number.NaN;
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}
