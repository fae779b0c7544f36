// Keeps the browser's history and Streamlit in step. No stored text ever passes through here.
const push = history.pushState.bind(history);
const replaceState = history.replaceState.bind(history);
const replace = (address) => replaceState(history.state, "", address);

// The server may spell an address with its parameters in another order.
const canonical = (address) => {
  const { pathname, searchParams } = new URL(address);
  searchParams.sort();
  return `${pathname}?${searchParams}`;
};

// Each link and each Back starts a visit. The server repeats its number whenever it writes the
// address, so that a late answer to an earlier visit can be told, and changes nothing.
let visit = 0;
let requests = 0;
const askForPage = () => {
  const address = location.href;
  const numbered = new URL(address);
  numbered.searchParams.set("_visit", `${visit}.${++requests}`);
  if (typedName !== null) numbered.searchParams.set("_name", typedName);
  replace(numbered);
  dispatchEvent(new PopStateEvent("popstate"));
  replace(address);
};
const startVisit = (isReturn) => {
  visit += 1;
  dispatchEvent(new CustomEvent("rejoinder:visit", { detail: { isReturn } }));
  askForPage();
};
const onBackOrForward = (event) => {
  if (event.isTrusted) {
    event.stopImmediatePropagation();
    startVisit(true);
  }
};
addEventListener("popstate", onBackOrForward, true);

// An entry remembers the link that led to it, so that a link to the page in view is no step.
replaceState(history.state ?? { link: canonical(location.href) }, "");
const follow = (address) => {
  const link = canonical(new URL(address, location.href));
  const isHere = [history.state?.link, canonical(location.href)].includes(link);
  (isHere ? replaceState : push)({ link }, "", address);
  startVisit(false);
};

// A choice is one step for the Back button. An address that the server only completes is none.
history.pushState = history.replaceState = (_state, _title, written) => {
  const address = new URL(written, location.href);
  const given = address.searchParams;
  const isLate = parseInt(given.get("_visit")) !== visit;
  if (visit && (isLate || address.pathname !== location.pathname)) {
    setTimeout(askForPage); // Streamlit has taken the late address for its own
    return;
  }
  const isStep = given.has("_step");
  for (const hidden of ["_step", "_visit", "_name"]) given.delete(hidden);
  if (isStep) push({}, "", address);
  else replace(address);
};
