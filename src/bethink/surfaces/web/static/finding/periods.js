// Dates as they are typed into a filter. They mean days in the browser's zone, which need not be the daemon's.

const DATE = /^(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?$/;
const TIME_WITHOUT_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/;

/** The first and the last moment of a year, a month or a day. Null for all else, which is the daemon's to read. */
export function spanOf(text) {
  if (TIME_WITHOUT_ZONE.test(text)) {
    const time = new Date(text.replace(" ", "T"));
    return isNaN(time) ? null : [time, time];
  }
  const [, year, month, day] = DATE.exec(text) ?? [];
  const [y, m, d] = [Number(year), Number(month ?? 1) - 1, Number(day ?? 1)];
  const first = new Date(y, m, d);
  if (first.getFullYear() !== y || first.getMonth() !== m || y > 9000) return null;
  const next = day ? new Date(y, m, d + 1) : month ? new Date(y, m + 1, 1) : new Date(y + 1, 0, 1);
  return [first, new Date(next - 1)];
}

export function forDaemon({ since, until }) {
  return { since: spanOf(since)?.[0].toISOString() ?? since, until: spanOf(until)?.[1].toISOString() ?? until };
}

/**
 * A period of the timeline, within the bounds that are set. A bound such as `7d` can only lie within the first or the
 * last period that has hits, and stays if that is chosen.
 */
export function narrowed({ since, until }, { name, isFirst, isLast }) {
  const [start, end] = spanOf(name) ?? [];
  const keepsSince = since && (spanOf(since) ? spanOf(since)[0] > start : isFirst);
  const keepsUntil = until && (spanOf(until) ? spanOf(until)[1] < end : isLast);
  return { since: keepsSince ? since : name, until: keepsUntil ? until : name };
}
