"use strict";

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const isNumber = header.classList.contains("number");
  const was = header.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : isNumber;
  const body = header.closest("table").tBodies[0];
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isNumber ? cell.dataset.value : cell.textContent };
  });
  keyed.sort((a, b) => {
    // Missing values go last in both directions.
    if (a.key === undefined || b.key === undefined) return (a.key === undefined) - (b.key === undefined);
    return (descending ? -1 : 1) * (isNumber ? a.key - b.key : collator.compare(a.key, b.key));
  });
  body.append(...keyed.map(({ row }) => row));
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

// Not every browser opens a folded transcript for a link that points into it.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  const transcript = target?.closest("details");
  if (transcript) transcript.open = true;
  return transcript && target;
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("th button");
  const link = event.target.closest("a[href^='#']");
  if (button) sortBy(button.parentElement);
  if (link) reveal(link.hash);
});
reveal(location.hash)?.scrollIntoView();
