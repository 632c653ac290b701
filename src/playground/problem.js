// The message of what went wrong, and further tries where waiting may mend it.
import { Outage, Refusal, hasToken } from "./daemon.js";
import { byId } from "./dom.js";

/** They end, in case it is this very request that brings the daemon down. */
const RETRY_SECONDS = [1, 2, 4, 8, 16];

let retryCount = 0;
let retryTimer = 0;

export function cancelRetry() {
  clearTimeout(retryTimer);
}

export function clearProblem() {
  cancelRetry();
  retryCount = 0;
  byId("trouble").hidden = true;
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function showProblem(error, retry) {
  const status = error instanceof Refusal ? error.status : 0;
  if (status === 401) {
    byId("sign-in").hidden = false;
    byId("token").focus();
  }
  // A proxy answers 502 while the daemon restarts.
  const mayPass = error instanceof Outage || status === 502 || status === 503;
  const seconds = mayPass ? RETRY_SECONDS[retryCount++] : undefined;
  cancelRetry();
  if (seconds) retryTimer = setTimeout(retry, 1000 * seconds);
  const message = error instanceof Error ? error.message : `${error}`;
  byId("problem").textContent = seconds
    ? `${message.replace(/\.?$/, ".")} The page will try again.`
    : message;
  byId("retry").hidden = !mayPass && status !== 504;
  byId("retry").onclick = retry;
  byId("trouble").hidden = status === 401 && !hasToken();
}
