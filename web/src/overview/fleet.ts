import type { Report } from "../api/types";

/** How many hosts and devices the session has, also where the report lists only some. */
export function fleetOf({ hosts, omitted }: Report): { hosts: number; devices: number } {
  return {
    hosts: hosts.length + (omitted?.hosts ?? 0),
    devices: hosts.reduce((sum, host) => sum + host.devices, omitted?.devices ?? 0),
  };
}
