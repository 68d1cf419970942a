// What is in view is kept in the address, as #view?name=value, so Back, reloading and links all show the same.

export function currentRoute() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view: view || "videos", values: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(view, values = {}) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0)));
  return query ? `#${view}?${query}` : `#${view}`;
}

export function go(view, values) {
  location.hash = link(view, values);
}

/** Change the address of the view that is open, without a new step in the history. */
export function amend(values) {
  const { view, values: before } = currentRoute();
  history.replaceState(null, "", link(view, { ...before, ...values }));
}
