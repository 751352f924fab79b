export type ErrorCode = 'invalid-option' | 'invalid-data' | 'invalid-model' | 'too-large' | 'unavailable';

/** A problem with the caller's input. The message names the cause and says what to do. */
export class RbfitError extends Error {
  override readonly name = 'RbfitError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
