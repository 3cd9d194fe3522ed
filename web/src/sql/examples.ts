export interface Example {
  title: string;
  sql: string;
}

export const FIRST_QUERY = `SELECT name, count(*) AS count, sum(self_us) AS self_us, max(duration_us) AS longest_us
FROM events
GROUP BY name
ORDER BY self_us DESC
LIMIT 100`;

export const EXAMPLES: Example[] = [
  { title: "Self time by name", sql: FIRST_QUERY },
  {
    title: "The longest ops",
    sql: `SELECT host, device, step, start_ms, duration_us, name
FROM events
WHERE op IS NOT NULL
ORDER BY duration_us DESC
LIMIT 100`,
  },
  {
    title: "Ops whose time varies",
    sql: `SELECT program, op, count(*) AS count,
       median(duration_us) AS median_us, percentile(duration_us, 99) AS p99_us
FROM events
WHERE op IS NOT NULL
GROUP BY program, op
HAVING count >= 5
ORDER BY p99_us - median_us DESC
LIMIT 100`,
  },
  {
    title: "Inside the slowest step",
    sql: `WITH slowest AS (SELECT host, step FROM steps ORDER BY period_ms DESC LIMIT 1)
SELECT host, step, name, count(*) AS count, sum(self_us) AS self_us
FROM slowest JOIN events USING (host, step)
GROUP BY name
ORDER BY self_us DESC`,
  },
  {
    title: "Kinds of time by host",
    sql: `SELECT host, kind, count(*) AS count, sum(self_us) AS self_us
FROM events
WHERE kind NOT IN ('other', 'step')
GROUP BY host, kind`,
  },
  {
    title: "Which arguments there are",
    sql: `SELECT name, count(*) AS count, min(value) AS example
FROM arguments
GROUP BY name
ORDER BY count DESC`,
  },
  {
    title: "Events by an argument",
    sql: `SELECT host, track, arg(id, 'run_id') AS run_id, start_ms, duration_us, name
FROM events
WHERE run_id IS NOT NULL
LIMIT 100`,
  },
];
