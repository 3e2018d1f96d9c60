// Every page works without this file. It lights up quotes, reads out chart points and refreshes work in progress.

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#m']");
  if (!link) return;
  for (const piece of document.querySelectorAll("[data-quotes]")) {
    piece.classList.toggle("lit", piece.dataset.quotes.split(" ").includes(link.dataset.quote));
  }
  // After the browser has gone to the message, since the quote may be far down a long one.
  setTimeout(() => document.querySelector(".lit")?.scrollIntoView({ block: "nearest" }));
});

for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, (event) => {
    const point = event.target.closest(".chart a");
    const readout = point?.closest(".chart").querySelector(".readout");
    if (readout) readout.textContent = point.querySelector("title").textContent;
  });
}

async function refresh(wait) {
  const shown = document.querySelector("#live[data-live]");
  if (!shown) return;
  await new Promise((resume) => setTimeout(resume, wait));
  const text = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("#live");
  // Not while someone is moving through it by keyboard, who would lose their place.
  if (fresh && !fresh.isEqualNode(shown) && !shown.querySelector(":focus-visible")) shown.replaceWith(fresh);
  refresh(Math.min(wait * 1.15, 30000));
}
refresh(700);
