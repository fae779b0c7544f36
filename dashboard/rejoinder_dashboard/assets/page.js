// What Streamlit leaves to the browser. No stored text ever passes through here.
{
  const push = history.pushState.bind(history, {}, "");
  const replace = history.replaceState.bind(history, {}, "");

  // Each link and each Back starts a visit. The server repeats its number whenever it writes the
  // address, so that a late answer to an earlier visit can be told, and changes nothing.
  let visit = 0;
  let requests = 0;
  const askForPage = () => {
    const address = location.href;
    const numbered = new URL(address);
    numbered.searchParams.set("_visit", `${visit}.${++requests}`);
    replace(numbered);
    dispatchEvent(new PopStateEvent("popstate"));
    replace(address);
  };
  const startVisit = () => {
    visit += 1;
    askForPage();
  };
  const onBackOrForward = (event) => {
    if (event.isTrusted) {
      event.stopImmediatePropagation();
      startVisit();
    }
  };
  addEventListener("popstate", onBackOrForward, true);

  // A choice is one step for the Back button. An address that the server only completes is none.
  history.pushState = history.replaceState = (_state, _title, written) => {
    const address = new URL(written, location.href);
    const given = address.searchParams;
    const isLate = parseInt(given.get("_visit")) !== visit;
    if (visit && (isLate || address.pathname !== location.pathname)) {
      setTimeout(askForPage); // Streamlit has taken the late address for its own
      return;
    }
    const write = given.has("_step") ? push : replace;
    given.delete("_step");
    given.delete("_visit");
    write(address);
  };

  // Our links and the charts' marks change the page without loading it again. One counts when it
  // is pressed and released, since a refresh in between replaces it, and no click would follow.
  const follow = (address) => {
    push(address);
    startVisit();
    document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  };
  const addressOf = ({ target, button, ctrlKey, metaKey, shiftKey, altKey }) =>
    !(button || ctrlKey || metaKey || shiftKey || altKey) &&
    (target.closest?.("a.rj-link:not([target])")?.href ?? target.__data__?.href);
  let pressed = null;
  const listeners = {
    pointerdown: (event) => (pressed = { address: addressOf(event), x: event.x, y: event.y }),
    pointercancel: () => (pressed = null),
    contextmenu: () => (pressed = null),
    pointerup: ({ x, y }) => {
      if (pressed?.address && Math.hypot(x - pressed.x, y - pressed.y) < 10) {
        pressed.isFollowed = true;
        follow(pressed.address);
      }
    },
    keydown: () => (pressed = null),
    click: (event) => {
      const address = addressOf(event);
      if (address) {
        event.preventDefault();
        event.stopPropagation();
        if (!pressed?.isFollowed) follow(address);
      }
      pressed = null;
    },
  };
  for (const [kind, listener] of Object.entries(listeners)) addEventListener(kind, listener, true);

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
  }).observe(document, { childList: true, subtree: true });

  // A name is kept in a cookie, since an address gets passed on.
  addEventListener("input", ({ target }) => {
    if (target.closest(".st-key-name")) {
      const name = encodeURIComponent(target.value);
      document.cookie = `rejoinder_name=${name}; path=/; max-age=31536000; samesite=lax`;
    }
  });
}
