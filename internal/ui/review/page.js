const search = document.getElementById("search");
const show = document.getElementById("show");
const rows = [...document.querySelectorAll("#table tbody tr")].map(row => ({ row, text: row.textContent.toLowerCase() }));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { row, text } of rows) {
    row.hidden = !words.every(word => text.includes(word)) || (show.value !== "" && !row.classList.contains(show.value));
  }
  document.getElementById("shown").value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length}`;
}

// An address that ends in #step-7 opens that step, and one that ends in #search=words searches.
function follow() {
  const target = location.hash.slice(1);
  const words = new URLSearchParams(target).get("search");
  if (words !== null) {
    search.value = words;
    search.scrollIntoView();
  } else if (target.startsWith("step-")) {
    document.getElementById(target)?.setAttribute("open", "");
  }
  search.dispatchEvent(new Event("input"));
}

search.addEventListener("input", filter);
show.addEventListener("change", filter);
addEventListener("hashchange", follow);
follow();
