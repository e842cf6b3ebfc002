// A view that asks for one URL, and shows what the server says of it.

import { byId, element, failure, link } from "./dom.js";

// `ask` gets the URL, and `lay` makes elements of its answer. Returns the function that shows the view.
export function urlView(name, box, { hint, waiting, ask, lay }) {
  const form = byId(`${name}-form`);
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = link(name, new FormData(form));
  };
  return async ({ url = "" }, isCurrent) => {
    form.elements.url.value = url;
    box.replaceChildren(element("p.empty", {}, url ? waiting : hint));
    if (!url) return;
    const parts = await ask(url).then(lay, (error) => [failure(error)]);
    if (isCurrent()) box.replaceChildren(...parts);
  };
}
