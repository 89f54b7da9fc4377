/** Diagnostics, for standard error. Results never go here. */
export interface Log {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}
