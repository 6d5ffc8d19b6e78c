// Calls to our own server. Paths are relative, so the console works under a proxy's prefix too.

const KEY = "tidings-key";
const TIMEOUT_MILLISECONDS = 30_000;

export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const dropKey = () => sessionStorage.removeItem(KEY);
export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const inPath = encodeURIComponent;

/** A path with a query, without the parameters that are not set. */
export function withQuery(path, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => (value ?? "") !== "")));
  return query ? `${path}?${query}` : path;
}

/** An error has the answer's `status`, which is 0 if none came. */
export async function request(method, url, body) {
  const response = await fetch(url, {
    method,
    headers: hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
  }).catch(() => Promise.reject(Object.assign(new Error("The server does not answer."), { status: 0 })));
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const message = problem.detail ?? `The server's answer was ${response.status} ${response.statusText}`;
  throw Object.assign(new Error(message), { status: response.status });
}

export async function call(method, path, body) {
  const response = await request(method, `v1/${path}`, body);
  return response.status === 204 ? null : response.json();
}

export const get = (path, parameters) => call("GET", withQuery(path, parameters));
export const post = (path, body) => call("POST", path, body);

/** For `catch`: what is not there is null. */
export const unlessMissing = (error) => (error.status === 404 ? null : Promise.reject(error));
