// What Streamlit leaves to the browser. No stored text ever passes through here.
if (!window.rejoinderIsSetUp) {
  window.rejoinderIsSetUp = true;

  // An address that the server completes by itself is no step for the Back button.
  const push = history.pushState.bind(history);
  let isUsersDoing = false;
  for (const kind of ["pointerup", "keydown"]) {
    addEventListener(kind, () => (isUsersDoing = true), true);
  }
  history.pushState = (...step) => {
    isUsersDoing ? push(...step) : history.replaceState(...step);
    isUsersDoing = false;
  };

  // Our own links change the page without loading it again.
  addEventListener("click", (event) => {
    const link = event.target.closest?.("a.rj-link[target=_self]");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      isUsersDoing = false;
      push({}, "", link.href);
      dispatchEvent(new PopStateEvent("popstate"));
      document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
    }
  });

  // The comment that an address names is brought into view, once.
  let shown = null;
  new MutationObserver(() => {
    const wanted = new URLSearchParams(location.search).get("comment");
    const post = document.querySelector(".rj-focus");
    if (!post) {
      shown = null;
    } else if (shown !== wanted && post.dataset.comment === wanted) {
      shown = wanted;
      post.scrollIntoView({ block: "start" });
    }
  }).observe(document.body, { childList: true, subtree: true });

  // A name is kept in a cookie, since an address gets passed on.
  addEventListener("input", ({ target }) => {
    if (target.closest(".st-key-name")) {
      const name = encodeURIComponent(target.value);
      document.cookie = `rejoinder_name=${name}; path=/; max-age=31536000; samesite=lax`;
    }
  });
}
