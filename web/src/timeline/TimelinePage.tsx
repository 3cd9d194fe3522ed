import { getTracks } from "../api/timeline";
import { useResource } from "../api/useResource";
import type { SessionPageProps } from "../app/page";
import { Loaded } from "../ui/Loaded";
import { Problems } from "../ui/Problems";
import { Timeline } from "./Timeline";

export function TimelinePage({ session, revision }: SessionPageProps) {
  const resource = useResource((signal) => getTracks(session, signal), revision);
  return (
    <Loaded resource={resource}>
      {(tracks) =>
        tracks.hosts.some((host) => host.tracks.length > 0) ? (
          <Timeline session={session} tracks={tracks} reload={resource.reload} />
        ) : (
          <main class="empty">
            <Problems problems={tracks.problems} />
            <h1>No events to draw</h1>
            <p>No file of this session holds an event that could be read.</p>
          </main>
        )
      }
    </Loaded>
  );
}
