// Within a [data-tabs], the nth [data-tab] shows the nth [data-panel]. Groups may nest.

function membersOf(group, selector) {
  const all = [...group.querySelectorAll(selector)];
  return all.filter((each) => each.parentElement.closest("[data-tabs]") === group);
}

function chooseTab(group, index) {
  membersOf(group, "[data-tab]").forEach((tab, at) => tab.setAttribute("aria-selected", at === index));
  membersOf(group, "[data-panel]").forEach((panel, at) => (panel.hidden = at !== index));
}

function activateTab(tab) {
  const group = tab.closest("[data-tabs]");
  chooseTab(group, membersOf(group, "[data-tab]").indexOf(tab));
}

function revealPanelOf(element) {
  const panel = element.closest("[data-panel]");
  const group = panel.closest("[data-tabs]");
  chooseTab(group, membersOf(group, "[data-panel]").indexOf(panel));
}
