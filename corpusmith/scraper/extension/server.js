// Calls to `corpusmith serve`. Only the service worker makes them, and only it reads the token.

chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" });

class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get needsPairing() {
    return this.status === 401 || this.status === 0;
  }
}

const paired = async () => (await chrome.storage.local.get("server")).server;

export async function call(path, sent, server = undefined) {
  const isKnown = !server;
  server ??= await paired();
  if (!server) throw new ServerError("", 401);
  const body = typeof sent === "object" ? JSON.stringify(sent) : sent;
  const headers = { Authorization: `Bearer ${server.token}` };
  // A worker is ended after 30 s without a call to the browser, even while it waits for an answer.
  const awake = setInterval(chrome.runtime.getPlatformInfo, 20_000);
  try {
    const method = body === undefined ? "GET" : "POST";
    const response = await fetch(`${server.base}api/${path}`, { method, headers, body, credentials: "omit", redirect: "error" }).catch(() => {
      throw new ServerError(`Nothing answers at ${server.base}. Is \`corpusmith serve\` running?`, 0);
    });
    const answer = await response.json().catch(() => ({}));
    if (response.status === 401) throw new ServerError(`The server has another token${isKnown ? " now" : ""}. Paste the URL that it printed.`, 401);
    if (!response.ok) throw new ServerError(answer.error ?? `The server answered ${response.status}.`, response.status);
    return answer;
  } finally {
    clearInterval(awake);
  }
}

export async function pair(typed) {
  const url = URL.parse(typed.trim());
  const token = url?.searchParams.get("token");
  if (!token || !/^[\x21-\x7e]+$/.test(token)) throw new ServerError("Paste the whole URL, with its ?token=…", 401);
  const server = { base: new URL(".", url).href, token };
  await call("projects", undefined, server);
  await chrome.storage.local.set({ server });
}

export async function panelUrl(wrapper) {
  const { base, token } = await paired();
  return `${base}?${new URLSearchParams({ token })}#wrappers?${new URLSearchParams(wrapper)}`;
}
