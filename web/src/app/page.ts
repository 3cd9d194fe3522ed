/** What every view of a session is given. */
export interface SessionPageProps {
  session: string;
  /** Changes when the view should fetch its data again. */
  revision: string;
  params: URLSearchParams;
}
