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
