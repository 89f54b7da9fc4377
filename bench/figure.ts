export interface Figure {
  name: string;
  value: number;
  unit: string;
  target: string;
  met: boolean;
}

export function figure(name: string, value: number, unit: string, atMost?: number): Figure {
  return {
    name,
    value,
    unit,
    target: atMost === undefined ? "none" : `${atMost} or less`,
    met: value <= (atMost ?? value),
  };
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}
