// Starts each timeline when its launch is first shown, and follows the links between sections.

function timelineOf(card) {
  const packed = card.querySelector(".packed");
  return (card.timeline ??= unpack(packed.textContent).then((data) => new Timeline(card, new Trace(data))));
}

function startShownLaunches() {
  for (const card of document.querySelectorAll(".timeline")) if (card.offsetParent) timelineOf(card);
  for (const row of document.querySelectorAll(".listing .hottest")) {
    const scroller = row.closest(".scrolls");
    if (row.offsetParent && !scroller.scrollTop) centreInListing(row);
  }
}

/** Below the launch's heading, which stays at the top and may have wrapped. */
function scrollToCard(card) {
  const heading = card.closest(".launch").querySelector(".masthead");
  scrollBy(0, card.getBoundingClientRect().top - heading.offsetHeight);
}

function centreInListing(row) {
  const scroller = row.closest(".scrolls");
  scroller.scrollTop = row.offsetTop - scroller.clientHeight / 2;
}

function showSource(launch, place) {
  const rows = [...launch.querySelectorAll("[data-place]")];
  const row = rows.find((each) => each.dataset.place === place);
  if (!row) return;
  for (const each of rows) each.classList.toggle("chosen", each === row);
  revealPanelOf(row);
  centreInListing(row);
  scrollToCard(launch.querySelector(".source"));
}

async function showOnTimeline(launch, place) {
  const card = launch.querySelector(".timeline");
  scrollToCard(card);
  (await timelineOf(card)).showLine(place);
}

document.addEventListener("click", ({ target }) => {
  const [launch, tab] = [target.closest(".launch"), target.closest("[data-tab]")];
  const { section, source, timeline } = target.dataset;
  if (section) scrollToCard(launch.querySelector(`.card.${section}`));
  if (source) showSource(launch, source);
  if (timeline) showOnTimeline(launch, timeline);
  if (tab) {
    activateTab(tab);
    startShownLaunches();
  }
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.matches("tr[data-tab]")) target.click();
});

startShownLaunches();
