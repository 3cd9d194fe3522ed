import type { Finding } from "../api/types";
import { countOf, keepUnitsWithNumbers } from "../ui/format";
import { useShortHost } from "../ui/HostNames";
import { Legend } from "../ui/Swatch";
import type { Example } from "./data";
import { ExampleTracks } from "./ExampleTracks";
import { kindsIn, showsCause } from "./outline";

export const exampleId = (index: number) => `example-${index + 1}`;

interface Props {
  findings: Finding[];
  examples: (Example | null)[];
}

export function Examples({ findings, examples }: Props) {
  return (
    <>
      {findings.map((finding, index) => {
        const example = examples[index];
        return example && <ExampleSection key={index} {...{ finding, example, index }} />;
      })}
    </>
  );
}

interface SectionProps {
  finding: Finding;
  example: Example;
  index: number;
}

function ExampleSection({ finding, example, index }: SectionProps) {
  const short = useShortHost();
  const title = `Example of finding ${index + 1}`;
  const cause = (showsCause(example) && finding.cause) || "";
  return (
    <section id={exampleId(index)} class="example" aria-label={title}>
      <header class="section-head">
        <h2>{title}</h2>
        <Legend categories={kindsIn(example)} />
      </header>
      <p class="note">{keepUnitsWithNumbers(finding.text)}</p>
      <ExampleTracks example={example} moment={finding.example} cause={cause} />
      <p class="muted note">{captionOf(example, cause, short)}</p>
    </section>
  );
}

/** How to read the picture, and what it lacks. */
function captionOf({ hosts }: Example, cause: string, short: (host: string) => string): string {
  const isAboutSome = hosts.some(({ concerned }) => concerned);
  const sentences = [
    "The two upright lines mark the example.",
    cause && "The events of its cause are underlined.",
    ...hosts.flatMap(({ name, concerned, tracks, tracks_left_out }) => [
      isAboutSome && !concerned && `${short(name)} is there for comparison.`,
      tracks.length === 0 && `${short(name)} has no event in this time.`,
      tracks_left_out > 0 &&
        `It leaves out ${countOf(tracks_left_out, "track")} of ${short(name)}.`,
    ]),
    hosts.some(({ tracks }) => tracks.some(({ lanes, rows }) => lanes > rows)) &&
      "A stack’s last row holds all its deeper calls, and long outer calls may be left out.",
  ];
  return sentences.filter(Boolean).join(" ");
}
