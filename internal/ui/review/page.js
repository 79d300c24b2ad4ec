const [search, show, shown, results, more] = ["search", "show", "shown", "results", "more"].map(id => document.getElementById(id));
const firstFew = 10;

// A row is found by what it says of itself, and not by the other resources that it names.
const rows = [...results.children].map(element => {
  const [id, path, physical] = ["id", "path", "physical"].map(name => element.dataset[name].toLowerCase());
  const reason = element.classList.contains("held") ? element.querySelector(".reason").textContent : "";
  return { element, id, path, physical, text: [element.firstElementChild.textContent, path, physical, reason].join(" ").toLowerCase() };
});

// The ways in which a row can match, the best first.
const exactMatches = [
  (row, query) => row.id === query || row.path === query,
  // The CDK calls a construct's main resource "Resource".
  (row, query) => `/${row.path}`.endsWith(`/${query}/resource`),
  (row, query) => row.physical === query,
];
const matches = [
  ...exactMatches,
  (row, query) => row.id.startsWith(query),
  (row, query) => row.id.includes(query),
  (row, query) => query.split(/\s+/).every(word => row.text.includes(word)),
];

function filter(most = firstFew) {
  const query = search.value.trim().toLowerCase();
  const found = rows
    .filter(row => show.value === "" || row.element.classList.contains(show.value))
    .map(row => ({ element: row.element, rank: query === "" ? matches.length : matches.findIndex(match => match(row, query)) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank);
  found.forEach(({ element, rank }, i) => { element.open = i === 0 && (rank < exactMatches.length || found.length === 1); });
  results.replaceChildren(...found.slice(0, most).map(({ element }) => element));
  shown.value = `${found.length} of ${rows.length}`;
  more.hidden = found.length <= most;
  more.textContent = `Show all ${found.length}`;
}

// An address that ends in #step-7 opens that step, and one that ends in #search=words searches.
function follow(hash) {
  const words = new URLSearchParams(hash.slice(1)).get("search");
  if (words !== null) {
    [search.value, show.value] = [words, ""];
    filter();
    document.getElementById("resources").scrollIntoView();
  } else if (hash.startsWith("#step-")) {
    document.getElementById(hash.slice(1))?.setAttribute("open", "");
  }
}

search.addEventListener("input", () => filter());
show.addEventListener("change", () => filter());
more.addEventListener("click", () => filter(Infinity));
addEventListener("hashchange", () => follow(location.hash));
// A link to the present address fires no hashchange.
addEventListener("click", ({ target }) => target.hash === location.hash && follow(target.hash));
filter();
follow(location.hash);
