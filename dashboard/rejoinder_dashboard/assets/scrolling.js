// A link opens a page at its top, or at the comment that it names. Back returns to the old place.
const scroller = () => document.querySelector("[data-testid=stMain]");
const places = new Map();
let returningTo; // held until the visitor takes over, since a page arrives in parts
let shown = null;

const scrollIntoPlace = () => {
  if (returningTo !== undefined) return scroller()?.scrollTo(0, returningTo);
  const wanted = new URLSearchParams(location.search).get("comment");
  const post = document.querySelector(".rj-focus");
  if (!post) {
    shown = null;
  } else if (shown !== wanted && post.dataset.comment === wanted) {
    shown = wanted;
    for (let above = post; (above = above.parentElement?.closest("details")); ) above.open = true;
    post.scrollIntoView({ block: "start" });
  }
};
// A rater saves at the foot of the form, and the next comment appears above it.
let labelling;
const showNextToLabel = () => {
  const next = document.querySelector("[data-to-label]");
  if (!next || next.dataset.toLabel === labelling) return;
  labelling = next.dataset.toLabel;
  if (next.getBoundingClientRect().top < 0) next.scrollIntoView({ block: "start" });
};
for (const onChange of [scrollIntoPlace, showNextToLabel]) {
  new MutationObserver(onChange).observe(document, { childList: true, subtree: true });
}

addEventListener("rejoinder:visit", ({ detail: { isReturn } }) => {
  returningTo = isReturn ? places.get(canonical(location.href)) : undefined;
  shown = returningTo === undefined ? null : new URLSearchParams(location.search).get("comment");
  scroller()?.scrollTo(0, 0);
  scrollIntoPlace();
});
const rememberPlace = () => places.set(canonical(location.href), scroller()?.scrollTop);
addEventListener("scroll", () => returningTo === undefined && rememberPlace(), true);
const takeOver = () => {
  returningTo = undefined;
  rememberPlace(); // a choice may have changed the address since the last scroll
};
for (const kind of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(kind, takeOver, { capture: true, passive: true });
}
