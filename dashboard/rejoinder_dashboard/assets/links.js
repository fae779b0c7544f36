// Our links and the charts' marks change the page without loading it again. One counts when it
// is pressed and released, since a refresh in between replaces it, and no click would follow.
const DOUBLE_CLICK_MS = 500;

const addressOf = ({ target, button, ctrlKey, metaKey, shiftKey, altKey }) =>
  !(button || ctrlKey || metaKey || shiftKey || altKey) &&
  (target.closest?.("a.rj-link:not([target])")?.href ?? target.__data__?.href);
const isNear = (one, other) => Math.hypot(one.x - other.x, one.y - other.y) < 10;

let pressed = null;
let followed = null;
const listeners = {
  pointerdown: (event) => {
    // The second half of a double click would land on whatever the next page has there.
    const isSpent =
      followed && event.timeStamp - followed.timeStamp < DOUBLE_CLICK_MS && isNear(event, followed);
    pressed = { address: addressOf(event), x: event.x, y: event.y, isSpent };
    if (isSpent) event.stopPropagation();
  },
  pointercancel: () => (pressed = null),
  contextmenu: () => (pressed = null),
  pointerup: (event) => {
    if (pressed?.address && !pressed.isSpent && isNear(event, pressed)) {
      pressed.isSpent = true;
      followed = event;
      follow(pressed.address);
    }
  },
  keydown: () => (pressed = null),
  click: (event) => {
    const address = addressOf(event);
    const isSpent = pressed?.isSpent && event.detail;
    if (address || isSpent) {
      event.preventDefault();
      event.stopPropagation();
      if (!isSpent) follow(address);
    }
    pressed = null;
  },
};
for (const [kind, listener] of Object.entries(listeners)) addEventListener(kind, listener, true);
