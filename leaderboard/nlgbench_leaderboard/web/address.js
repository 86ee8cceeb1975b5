// The address holds the whole view: dataset, set, section, a, b, sort, search, order, metric, show and page.
// Every control changes the address, and the page is drawn from the address alone.
function address() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// An empty value is a default, and is left out.
function linkTo(values) {
  return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
}

// A choice within a view takes no step in the browser's history. Following a link does.
function amend(changes) {
  history.replaceState(null, "", linkTo({ ...address(), ...changes }));
  return showAddress();
}
