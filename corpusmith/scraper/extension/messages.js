// From the panel to the service worker. The key shows that the extension itself made this frame.

export async function ask(name, more = {}) {
  const { result, error, status } = await chrome.runtime.sendMessage({ name, key: location.hash.slice(1), ...more });
  if (error !== undefined) throw Object.assign(new Error(error), { status });
  return result;
}
