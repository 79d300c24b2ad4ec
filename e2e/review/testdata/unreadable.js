// Lists what cannot be read on the page as it stands: what sticks out of the window or of its own box, and text that is too faint.
(() => {
  const faults = new Set();
  const channels = colour => colour.match(/[\d.]+/g).map(Number);
  const luminance = colour => channels(colour).slice(0, 3)
    .map(c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  const visibleIn = parent => [...parent.children].filter(child => child.checkVisibility()).flatMap(child => [child, ...visibleIn(child)]);
  for (const element of visibleIn(document.body)) {
    const report = fault => faults.add(`${element.tagName}.${element.getAttribute("class")} ${fault}`);
    const box = element.getBoundingClientRect();
    if (box.left < 0 || box.right > document.documentElement.clientWidth) report("is outside the window");
    if (![...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim() !== "")) continue;
    if (element.scrollWidth > element.clientWidth + 1) report("is wider than its box");
    const [dark, light] = [getComputedStyle(element).color, behind(element)].map(luminance).sort((a, b) => a - b);
    if ((light + 0.05) / (dark + 0.05) < 4.5) report("is too faint");
  }
  for (const dot of document.querySelectorAll(".rails i")) {
    if (dot.getBoundingClientRect().width > dot.parentElement.getBoundingClientRect().width + 0.1) faults.add("the dots of the diagram overlap");
  }
  for (const reads of document.querySelectorAll(".sources")) {
    if (reads.checkVisibility() && reads.offsetWidth < reads.closest(".figures").offsetWidth) faults.add("a list of stacks is squeezed into a column");
  }
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.add("the page scrolls sideways");
  if (matchMedia("(prefers-color-scheme: dark)").matches !== luminance(behind(document.body)) < 0.5) faults.add("the colours ignore the setting");
  return [...faults];
})()
