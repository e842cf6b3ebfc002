// Calls to the server. The token leaves the address bar at once, and is kept for this origin alone.

const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}

export async function call(path, parameters = {}, method = "GET", sent = undefined) {
  const headers = { Authorization: `Bearer ${encodeURI(localStorage.getItem("token") ?? "")}` };
  const body = typeof sent === "string" ? sent : JSON.stringify(sent);
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, { method, headers, body });
  } catch {
    throw new Error("The server does not answer. Is `corpusmith serve` still running?");
  }
  if (!response.ok) {
    const answer = await response.json().catch(() => ({}));
    throw new Error(answer.error ?? `The server answered ${response.status}.`);
  }
  return response;
}

export async function json(path, parameters, method, sent) {
  return (await call(path, parameters, method, sent)).json();
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
