export function Loading({ children }: { children: string }) {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  );
}
