let explained = null;

// Shows what a name means, under it.
function explain(term) {
  if (term === explained) return;
  const tip = document.getElementById("meaning");
  explained?.removeAttribute("aria-describedby");
  explained = term;
  tip.hidden = !term?.dataset.meaning;
  if (tip.hidden) return;
  term.setAttribute("aria-describedby", "meaning");
  tip.textContent = term.dataset.meaning;
  const { left, bottom } = term.getBoundingClientRect();
  tip.style.left = `${Math.max(8, Math.min(left, document.documentElement.clientWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${scrollY + bottom + 6}px`;
}

// A touch sends `mousemove` too, which a `title` would not answer.
for (const type of ["mousemove", "focusin"]) {
  document.body.addEventListener(type, ({ target }) => explain(target.closest("[data-meaning]")));
}
addEventListener("keydown", ({ key }) => key === "Escape" && explain(null));
