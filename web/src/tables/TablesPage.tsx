import { useState } from "preact/hooks";
import { getDefinitions, type TableDefinition } from "../api/tables";
import { useResource } from "../api/useResource";
import { useParams } from "../app/history";
import type { SessionPageProps } from "../app/page";
import { findSession } from "../sessions/find";
import { Loading } from "../ui/Loading";
import { Failure } from "./Failure";
import { parseSelection } from "./link";
import { SelectionBar } from "./SelectionBar";
import { TableList } from "./TableList";
import { TableView } from "./TableView";
import { queryOf, takenBy, type View } from "./view";
import "../styles/tables.css";

// The page starts afresh with each link that is followed, and the list should not blink.
let known: TableDefinition[] | null = null;

export function TablesPage({ session, revision, sessions }: SessionPageProps) {
  const [params, update] = useParams();
  const [hasShown, setHasShown] = useState(false);
  const resource = useResource(async (signal) => known ?? getDefinitions(signal), revision);
  known ??= resource.data;
  if (!known?.[0]) {
    return resource.error ? (
      <Failure resource={resource} />
    ) : (
      <Loading>Listing the tables…</Loading>
    );
  }

  const name = params.get("name") ?? known[0].name;
  const table = known.find((each) => each.name === name);
  const listed = findSession(sessions, session);
  const selection = parseSelection(params);
  const view: View | undefined = table && {
    session,
    revision,
    table,
    selection: takenBy(table, selection),
    params,
    update,
  };
  return (
    <div class="tables">
      <TableList
        {...{ session, revision, selection, params, update }}
        tables={known}
        current={name}
        bytes={listed?.bytes}
        mayCount={hasShown}
      />
      <main>
        <h1>{table?.question ?? `There is no table called “${name}”`}</h1>
        {view ? (
          <>
            <SelectionBar view={view} hosts={listed?.hosts ?? []} />
            <TableView
              key={JSON.stringify(queryOf(view))}
              view={view}
              onShown={() => setHasShown(true)}
            />
          </>
        ) : (
          <p class="muted">Choose one from the list.</p>
        )}
      </main>
    </div>
  );
}
