import type { Catalog } from "../api/useCatalog";
import { formatSeconds, sentence } from "../ui/format";

/** Says why what is shown may not be what is there. Nothing while all is well. */
export function Staleness({ catalog: { error, listing } }: { catalog: Catalog }) {
  if (error?.status === 401) {
    return (
      <p class="banner" role="alert">
        <strong>Signed out.</strong> Reload the page to sign in again.
      </p>
    );
  }
  if (error) {
    return (
      <p class={error.disconnected ? "banner disconnected" : "banner"} role="alert">
        <strong>
          {error.disconnected ? "Disconnected." : "The log directory cannot be read."}
        </strong>{" "}
        {sentence(error.message)} {listing && "What is shown may be out of date. "}
        Trying again…
      </p>
    );
  }
  if (!listing?.error) return null;
  const age = listing.age_seconds;
  return (
    <p class="banner" role="alert">
      <strong>
        {age === null
          ? "Showing only a part of what is there."
          : `Showing what was there ${formatSeconds(age)} ago.`}
      </strong>{" "}
      {sentence(listing.error)} Trying again…
    </p>
  );
}
