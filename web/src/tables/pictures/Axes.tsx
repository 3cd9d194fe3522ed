import type { Scale } from "./scale";

export const MARGIN = { top: 12, right: 28, bottom: 36, left: 88 };

interface Props {
  x: Scale;
  y: Scale;
  xTitle: string;
  xText(value: number): string;
  yText(value: number): string;
}

export function Axes({ x, y, xTitle, xText, yText }: Props) {
  const across = y.ticks.map((tick) => `M${x.start},${Math.round(y.at(tick)) + 0.5}H${x.end}`);
  const upright = x.ticks.map((tick) => `M${Math.round(x.at(tick)) + 0.5},${y.start}V${y.end}`);
  return (
    <g class="axes">
      <path d={[...across, ...upright].join("")} />
      {y.ticks.map((tick) => (
        <text key={tick} x={x.start - 8} y={y.at(tick) + 4} text-anchor="end">
          {yText(tick)}
        </text>
      ))}
      {x.ticks.map((tick) => (
        <text key={tick} x={x.at(tick)} y={y.start + 15} text-anchor="middle">
          {xText(tick)}
        </text>
      ))}
      <text x={(x.start + x.end) / 2} y={y.start + 31} text-anchor="middle">
        {xTitle}
      </text>
    </g>
  );
}
