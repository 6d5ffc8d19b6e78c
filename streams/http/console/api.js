// Calls to our own server. Paths are relative, so the console works under a proxy's prefix too.

const KEY = "tidings-key";

export const keepKey = (key) => sessionStorage.setItem(KEY, key);
export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const inPath = encodeURIComponent;

export async function call(method, path, body) {
  const response = await fetch(`v1/${path}`, {
    method,
    headers: hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  }).catch(() => Promise.reject(new Error("The server does not answer.")));
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);
