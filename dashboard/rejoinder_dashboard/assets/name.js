// A name is kept in a cookie, since an address gets passed on. The server reads cookies only when
// the page loads, so a name that was typed since then goes with each request for a page.
let typedName = null;
addEventListener("input", ({ target }) => {
  if (target.closest(".st-key-name")) {
    typedName = target.value;
    const name = encodeURIComponent(typedName);
    document.cookie = `rejoinder_name=${name}; path=/; max-age=31536000; samesite=lax`;
  }
});
