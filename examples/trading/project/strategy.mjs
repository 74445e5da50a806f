/** The position to hold until tomorrow, from -1 (short) to 1 (long), given every price up to today's. */
export function position(history) {
  return history.length > 0 ? 1 : 0;
}
