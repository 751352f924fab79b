/** Spreads every bit of a 32-bit number over all of the result. */
export function scramble(number: number): number {
  let bits = Math.imul(number ^ (number >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** A whole number below 2⁵², so that millions of names rarely share one. */
export function hashText(text: string): number {
  let low = 1;
  let high = 2;
  for (let i = 0; i < text.length; i++) {
    low = scramble(low + text.charCodeAt(i));
    high = scramble(high ^ low);
  }
  return (high >>> 12) * 2 ** 32 + low;
}
