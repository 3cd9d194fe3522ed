/** Whether every word of `filter` occurs in one of `texts`, in any letter case. */
export function matches(filter: string, texts: string[]): boolean {
  const words = filter.toLowerCase().match(/\S+/g) ?? [];
  return words.every((word) => texts.some((text) => text.toLowerCase().includes(word)));
}
